import runpy

import pytest
from samples import ROOT

renderer = runpy.run_path(str(ROOT / "vignettes" / "render.py"))


@pytest.mark.parametrize("script", renderer["scripts"](), ids=lambda path: path.stem)
def test_the_vignette_runs_and_its_page_is_current(script, tmp_path):
    def without_output(page):
        parts = page.read_text(encoding="utf-8").split("```")
        return [part for part in parts if not part.startswith("text\n")]

    fresh = renderer["render"](script, tmp_path)
    assert list(tmp_path.glob("figures/*.png"))
    assert without_output(fresh) == without_output(renderer["PAGES"] / fresh.name), (
        "Run python vignettes/render.py"
    )
