from importlib.metadata import version

from hierviz.results.exports import method
from tests.helpers import finished


def test_the_method_names_a_version_only_where_the_package_is_installed(monkeypatch):
    run = finished(sampler="quick")
    assert f"using hierviz {version('hierviz')} with seed" in " ".join(method.method_paragraphs(run))
    monkeypatch.setattr(method, "version", lambda _name: version("a package that is not installed"))
    assert "using hierviz with seed" in " ".join(method.method_paragraphs(run))
