"""A curator measures on the first specimen that is named, and marks the ruler of the second."""

import re
import sys

from browser import reviewing, sign_in
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
ON_SCREEN = """(svg, [x, y]) => {
  const point = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
  return [point.x, point.y];
}"""


def click_on(page, specimen, name, *points):
    page.evaluate("id => location.hash = `#/specimen/${id}`", specimen)
    expect(page.locator("main .specimen figcaption")).to_contain_text(name)
    page.keyboard.press("d")
    for point in points:
        page.mouse.click(*page.locator("dialog .viewer > svg").evaluate(ON_SCREEN, point))


with reviewing("out") as (server, browser):
    page = sign_in(server, browser, "First")
    faults = []
    page.on("pageerror", lambda fault: faults.append(fault))

    click_on(page, sys.argv[1], "1.jpg", [200, 700], [520, 940])
    expect(page.locator("dialog h1")).to_contain_text("pixels a centimetre")
    expect(page.locator("dialog path.lattice")).to_be_attached()
    expect(page.locator("dialog b")).to_have_text(re.compile(r"^(49\.[6-9]|50\.[0-4]) ± 0\.\d mm$"))
    page.keyboard.press("Escape")

    click_on(page, sys.argv[2], "2.jpg", [300, 440], [900, 440])
    expect(page.locator("dialog h1")).to_contain_text("unit could not be settled")
    page.keyboard.press("Enter")
    page.get_by_label("Centimetres").fill("10,0")
    page.get_by_label("Name").fill("<b>North")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("The reference is saved")
    assert not faults, faults
