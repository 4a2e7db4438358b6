"""The page's address, for links and for the browser's Back button.

Each time that Streamlit writes a query, it adds a stop for that button. Only a lesson's steps should be stops.
"""

import json
from collections.abc import Mapping
from urllib.parse import urlencode, urljoin

import streamlit as st

_STREAMLITS_OWN = ("embed", "embed_options")
_REPLACING = """
const query = new URLSearchParams(wanted);
for (const [name, value] of new URLSearchParams(location.search)) {
  if (name.startsWith("embed")) query.append(name, value);
}
history.replaceState(history.state, "", query.size ? `?${query}` : location.pathname);
history.pushState = (state, title, address) => {
  const { pathname } = new URL(address, location);
  const isStop = pathname !== location.pathname || pathname.endsWith("/learn");
  History.prototype[isStop ? "pushState" : "replaceState"].call(history, state, title, address);
};
"""


def query() -> dict[str, str]:
    return {name: value for name, value in st.query_params.to_dict().items() if name not in _STREAMLITS_OWN}


def restate(wanted: Mapping[str, str]) -> None:
    """Put a query in the address, in place of one that means the same, and keep later ones from being stops."""
    script = f"{{const wanted = {json.dumps(urlencode(wanted))};{_REPLACING}}}"
    with st.container(key="address"):
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def link_to(page: str, wanted: Mapping[str, str]) -> str:
    """Return a link to a page of this server, as the visitor reaches it. "" is the page on show."""
    here = (st.context.url or "").partition("?")[0]
    return f"{urljoin(here, page)}?{urlencode(wanted)}"
