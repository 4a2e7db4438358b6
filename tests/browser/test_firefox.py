"""What rests on a browser's own handling of pointers and files, in Firefox. Playwright cannot drive Debian's build."""

import os
import shutil
import subprocess
from urllib.parse import unquote

import pytest
from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.browser.driver import PATIENCE, free_port
from tests.helpers import until

pytestmark = pytest.mark.slow

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# Marionette turns off updates and telemetry itself. This sends all else that is not for loopback to a closed port.
OFFLINE = {"network.proxy.type": 1, "network.proxy.socks": "127.0.0.1", "network.proxy.socks5_remote_dns": True}
FIND = """
const within = (one) => (one.shadowRoot ? all(one.shadowRoot) : []);
const all = (root) => [...root.querySelectorAll("*")].flatMap((one) => [one, ...within(one)]);
const [selector, text] = arguments;
const fits = (one) => one.matches(selector) && one.textContent.includes(text) && one.checkVisibility();
return all(document).find(fits)?.getBoundingClientRect().toJSON() ?? null;
"""


class Page:
    def __init__(self, client):
        self.client = client

    def box(self, selector, text=""):
        return until(lambda: self.client.execute_script(FIND, (selector, text)), PATIENCE / 1000)

    def point(self, selector, text="", across=0.5, down=0.5):
        box = self.box(selector, text)
        return round(box["x"] + across * box["width"]), round(box["y"] + down * box["height"])

    def sees(self, text):
        self.box("p, span, label, text", text)

    def pointer(self):
        return self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})

    def click(self, selector, text):
        self.pointer().pointer_move(*self.point(selector, text)).click().perform()

    def drag(self, start, end):
        self.pointer().pointer_move(*start).pointer_down().pointer_move(*end, duration=300).pointer_up().perform()

    def type(self, keys):
        self.client.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def address_has(self, text):
        until(lambda: text in self.client.get_url(), PATIENCE / 1000)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if FIREFOX is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on the PATH")
    profile, port = tmp_path_factory.mktemp("firefox"), free_port()
    preferences = OFFLINE | {"network.proxy.socks_port": free_port(), "marionette.port": port}
    lines = (
        f'user_pref("{name}", {str(value).lower() if value is True else repr(value)});\n'
        for name, value in preferences.items()
    )
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile, "--window-size=1366,860"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        client = Marionette(port=port)
        client.raise_for_port(PATIENCE / 1000)
        client.start_session()
        yield Page(client)
        client.delete_session()
    finally:
        process.terminate()
        process.wait()


def test_the_editor_the_slider_painting_and_an_upload(firefox, classroom, tmp_path):
    firefox.client.navigate(classroom.url)
    firefox.sees("The curve is the held-out score")
    slider = "input[aria-label=τ]"
    firefox.drag(firefox.point(slider, down=0.8), firefox.point(slider, across=0, down=0.8))
    firefox.address_has("held=all_0.05")
    firefox.sees("τ held: 0.05")

    firefox.drag(firefox.point("[role=treeitem]", "puffin", 0.3), firefox.point("[role=treeitem]", "finches", 0.3))
    firefox.address_has("puffin%29finches")
    firefox.type(f"{Keys.F2}auk{Keys.ENTER}")
    firefox.address_has("auk%29finches")

    firefox.click("button", "Paint")
    firefox.drag(firefox.point(".painting", across=0.2, down=0.2), firefox.point(".painting", across=0.6, down=0.3))
    firefox.sees("nothing is scored")
    assert unquote(firefox.client.get_url()).partition("points=")[2].count("~") >= 60

    (tmp_path / "rows.csv").write_text("x,label\n" + "".join(f"{row / 7},{'ab'[row % 2]}\n" for row in range(37)))
    firefox.client.navigate(classroom.url + "data")
    firefox.click("button", "Upload")
    firefox.box("[data-testid=stFileUploader]")
    firefox.client.find_element(By.CSS_SELECTOR, "input[type=file]").send_keys(str(tmp_path / "rows.csv"))
    firefox.sees("37 rows")
