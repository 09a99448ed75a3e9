import pytest

from tests.ui.screenshots import FOLDER, VIEWS, draw


@pytest.mark.parametrize("name", VIEWS)
async def test_the_screenshot_is_what_the_app_draws(name):
    drawn = await draw(name)

    unchanged = drawn == (FOLDER / f"{name}.svg").read_text(encoding="utf-8")
    assert unchanged, "the view has changed: run `make screenshots`, and look at the result"
