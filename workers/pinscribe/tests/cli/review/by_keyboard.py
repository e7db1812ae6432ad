"""Two people review the collection that mod.rs prepares, without a mouse."""

from browser import reviewing, sign_in
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
KENYA = "KENYA, Kaimosi\n13 May 1972, 1650 m\nleg. Weber"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def retype(page, text):
    expect(page.locator(".editor textarea")).to_be_focused()
    press(page, "Control+a")
    for number, line in enumerate(text.split("\n")):
        press(page, *["Shift+Enter"][: bool(number)])
        page.keyboard.type(line)


def shows(page, heading):
    expect(page.locator("main h1")).to_contain_text(heading)


def saved(page):
    expect(page.locator("#status")).to_have_text("Saved")


with reviewing("out") as (server, browser):
    first = sign_in(server, browser, "First")
    faults = []
    first.on("pageerror", lambda fault: faults.append(fault))
    first.on("request", lambda sent: server.address in sent.url or faults.append(sent.url))

    shows(first, "A series of 7 labels")
    second = sign_in(server, browser, "Second", "Volunteer")
    shows(second, "4 labels on 4 specimens")
    press(first, *["Enter"] * 8)
    saved(first)
    shows(first, "ZMX10000")

    expect(second.locator(".pair mark").first).to_be_visible()
    press(second, *["Alt+j"] * 2, "Alt+x")
    shows(second, "3 labels")
    retype(second, "a slip")
    press(second, "Enter")
    saved(second)
    press(second, "Alt+z")
    shows(second, "3 labels")
    expect(second.locator(".editor textarea")).to_have_value(KENYA.replace("Kaimosi", "Kaimasi"))
    retype(second, KENYA)
    expect(second.locator("#field-locality")).to_have_value("Kaimosi")

    server.kill()
    press(second, "Enter")
    expect(second.locator("#status")).to_contain_text("Not saved yet")
    server.start()
    saved(second)
    second.close()
    server.kill()
    server.start()

    first.reload()
    expect(first.locator(".editor textarea")).to_have_value(KENYA.replace("Kaimosi", "Kaimosl"))
    retype(first, KENYA.replace("Kaimosi", "<b>Kaimosi</b>"))
    press(first, "Enter")
    expect(first.locator(".editor textarea")).to_have_value(
        "PERU, Tarapoto\n24 June 1984\nleg. Moreno"
    )
    press(first, "Alt+m")
    expect(first.locator("dialog .entry")).to_contain_text(["Tarapolo"])
    press(first, "ArrowDown", "Enter")
    expect(first.locator(".banner")).to_contain_text("Merging with 1 label")
    press(first, "Enter")

    expect(first.locator(".question")).to_contain_text("the century is open")
    press(first, "2")
    shows(first, "Nothing left")
    saved(first)

    press(first, "f")
    expect(first.locator(".query")).to_be_focused()
    first.keyboard.type("onerror")
    press(first, "Enter")
    expect(first.locator(".entry:focus")).to_contain_text("<img src=x onerror=alert(1)>")
    press(first, "Enter")
    expect(first.locator(".entry pre").first).to_contain_text("<b>Kaimosi</b>")
    assert first.locator("main img[src=x], main pre b").count() == 0

    press(first, "b")
    expect(first.locator("dialog rect.new")).to_be_visible()
    press(first, "ArrowLeft", "Shift+ArrowDown", "Enter")
    retype(first, "on Salix ")
    press(first, "Alt+9", "Enter")
    expect(first.locator("#field-associatedTaxa")).to_have_value("Salix")

    press(first, "a")
    shows(first, "Audit")
    press(first, "Enter")
    saved(first)
    press(first, "Alt+g")
    expect(first.locator("main")).to_contain_text("0 of 1 drawn at random")
    expect(first.locator(".totals")).to_contain_text("100%complete")
    assert not faults, faults
