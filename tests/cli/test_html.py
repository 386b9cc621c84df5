"""Opens the HTML report in headless Chromium."""
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import DATA, tool

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "</script><img src=x onerror=\"document.title='owned'\">"

# Added to the page. It uses the keyboard, and leaves what it saw in an attribute.
PROBE = """<script>
const press = (key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
const all = (selector) => [...document.querySelectorAll(selector)];
const background = (element) => getComputedStyle(element).backgroundColor;
const seen = {title: document.title, images: all("img").length, text: document.body.innerText};
seen.bytes = all("#finding-1 .written").map(background);
seen.hot = all(".source .hot").map((row) => row.textContent);
seen.bars = all("#overview path").length;
seen.matrices = all(".matrix").length;
seen.themes = [background(document.body)];
press("t");
seen.themes.push(background(document.body));
seen.visited = ["j", "j", "k"].map((key) => (press(key), location.hash));
press("/");
document.activeElement.value = "pool_get";
document.activeElement.dispatchEvent(new Event("input"));
seen.filtered = all(".finding").filter((s) => s.checkVisibility()).map((s) => s.id);
document.body.dataset.seen = JSON.stringify(seen);
</script>"""


def write_page():
    shutil.copy(DATA / "views" / "server.c.txt", "server.c")
    tool("show_example", "-H", "-s", "server.c", "-n", HOSTILE, "html", "report.html")
    return Path("report.html").read_text()


def test_the_page_refers_to_nothing_outside_itself():
    page = write_page()
    assert "default-src 'none'" in page
    assert not re.search(r"https?:|url\(|@import|<link|<img|<\w+[^<>]* src=", page)
    assert all(target.startswith("#") for target in re.findall(r'href="([^"]*)', page))


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_page_in_a_browser():
    Path("probe.html").write_text(write_page().replace("</body>", PROBE + "</body>"))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             "--user-data-dir=profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = subprocess.run([CHROMIUM, *flags, "--dump-dom", Path("probe.html").resolve().as_uri()],
                         capture_output=True, text=True, check=True, timeout=180).stdout
    seen = json.loads(html.unescape(re.search(r'data-seen="([^"]*)"', dom)[1]))

    assert seen["title"].startswith("c2c: ./server") and seen["images"] == 0
    assert HOSTILE in seen["text"]
    assert "_Alignas(64) uint64_t tx_octets;" in seen["text"]
    assert len(seen["bytes"]) == 16 and len(set(seen["bytes"])) == 2
    assert "36.1%" in seen["hot"][0] and "/* <b>in</b> */" in seen["hot"][0]
    assert (seen["bars"], seen["matrices"]) == (3, 2)
    assert seen["themes"][0] != seen["themes"][1]
    assert seen["visited"] == ["#finding-1", "#finding-2", "#finding-1"]
    assert seen["filtered"] == ["finding-2"]
