"""A curator names three of four strangers, finds the other to be debris, and undoes a slip."""

from browser import reviewing, sign_in
from playwright.sync_api import expect

expect.set_options(timeout=60_000)

with reviewing("out") as (server, browser):
    page = sign_in(server, browser, "First")
    faults = []
    page.on("pageerror", lambda fault: faults.append(fault))

    def shows(specimen):
        expect(page.locator("main .card")).to_contain_text(f"brook/{specimen}")

    def name(taxon):
        page.keyboard.press("t")
        page.keyboard.type(taxon)
        page.keyboard.press("Enter")

    shows("b5")
    expect(page.locator("main .chip")).to_have_text("like none of the taxa")
    expect(page.locator(".portraits img").last).not_to_have_js_property("naturalWidth", 0)
    name("<b>Sialis")
    shows("b6")
    page.keyboard.press("1")
    shows("b7")
    page.keyboard.press("z")
    shows("b6")
    page.keyboard.press("x")
    shows("b7")
    page.keyboard.press("s")
    shows("b8")
    name("<b>sialis ")
    shows("b7")
    name("<b>Sialis")
    expect(page.locator("main h1")).to_have_text("Every specimen is settled")
    assert not faults, faults
