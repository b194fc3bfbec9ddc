"""The page of `--report`, in headless Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import tilewright
from profiled import by_hand, launch, line_of, shift_round_a_ring, stream, write_script
from tilewright import tpc

MARKUP = "</script><!--<script><img src=x onerror=hacked=1>&amp;"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    assert program, "install Chromium, as ./dev test does"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file. It must load nothing else, and its script must not fail."""
    page = browser.new_page(viewport={"width": 1300, "height": 1000}, offline=True)
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    assert page.evaluate("window.hacked") is None
    page.close()
    assert (problems, len(requests)) == ([], 1)


@pytest.fixture
def streamed(device, visit, tmp_path):
    with tilewright.timeline():
        stream(device, turns=8, grid=(3, 2))
    tilewright.last_run().write_page(tmp_path / "page.html")
    return visit(tmp_path / "page.html")


def settle(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def shown_range(page):
    settle(page)
    numbers = re.findall(r"[\d,]+", page.locator("#range").inner_text())
    return [int(number.replace(",", "")) for number in numbers]


def painted(page, selector):
    """The number of pixels of a canvas that are not blank."""
    settle(page)
    return page.locator(selector).first.evaluate(
        """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
                           .data.filter((alpha, i) => i % 4 == 3 && alpha).length"""
    )


@pytest.mark.slow
def test_the_panels_show_the_launchs_figures(streamed):
    run, page = tilewright.last_run(), streamed
    expect(page.locator("#headline")).to_have_text(run.verdict.headline)
    expect(page.locator("#advice li")).to_have_text(list(run.verdict.advice))
    expect(page.locator("#figures")).to_contain_text(f"{run.cycles:,}")
    expect(page.locator("#map .core")).to_have_count(6)
    expect(page.locator("#map .link")).to_have_count(len(run.links))
    page.get_by_role("button", name="NoC 1").click()
    expect(page.locator("#map .link")).to_have_count(sum(link.noc for link in run.links))
    expect(page.locator("#buffer-table td:first-child")).to_have_text(["feed", "drain"])
    assert painted(page, "#buffer-table canvas") > 100
    assert painted(page, "#plot") > 100_000

    page.get_by_role("button", name="read", exact=True).click()
    (copy,) = [line for line in run.lines if line.line == line_of("read")]
    cost = page.locator("#written tr", has_text="ttl.copy(source[row").locator(".cost")
    assert int(cost.inner_text().replace(",", "")) == pytest.approx(copy.cycles / 6, abs=0.5)
    code = page.locator("#generated td:last-child").all_text_contents()
    assert code == [line.rstrip() for line in run.sources["read"].splitlines()]

    page.locator("#map .core").nth(4).click()
    expect(page.locator("#nodes option:checked")).to_have_text("node (1, 1)")
    assert page.locator("#rows").evaluate("rows => rows.scrollTop") > 0


def test_the_timeline_zooms_pans_and_explains(streamed):
    page, cycles = streamed, tilewright.last_run().cycles
    assert shown_range(page) == [0, cycles]
    box = page.locator("#plot").bounding_box()
    x, y = box["x"] + 175, box["y"] + 50  # Early in the first reader's row.
    page.mouse.move(x + 25, y)
    expect(page.locator("#tip")).to_contain_text("NCRISC of node (0, 0), kernel read")
    expect(page.locator("#tip code")).to_contain_text("ttl.copy(source[row")
    page.mouse.click(x + 25, y)
    expect(page.locator("#written .marked")).to_contain_text("ttl.copy(source[row")
    expect(page.locator("#generated .marked").last).to_contain_text("barrier")

    page.keyboard.down("Control")
    page.mouse.wheel(0, -50)
    page.keyboard.up("Control")
    expect(page.locator("#range")).not_to_contain_text(f"{cycles:,}")
    page.get_by_label("Zoom in").click()
    begin, end = shown_range(page)
    assert 0 < begin < end < cycles / 2
    page.mouse.move(x + 400, y)
    page.mouse.down()
    page.mouse.move(x + 100, y)
    page.mouse.up()
    later, last = shown_range(page)
    assert later > begin
    assert last - later == pytest.approx(end - begin, abs=1)
    page.get_by_role("button", name="Fit").click()
    assert shown_range(page) == [0, cycles]


def test_many_events_share_a_pixel(device, visit, tmp_path):
    body = """for (uint32_t i = 0; i < 20000; ++i) {
        DeviceZoneScopedN("turn");
        noc_async_read(t0.get_noc_addr(0), room, 32); noc_async_read_barrier(); }"""
    with tilewright.timeline():
        run = by_hand(device, body)
    run.write_page(tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    expect(page.locator("#zone-table")).to_contain_text("20,000")
    expect(page.locator("#generated")).to_be_hidden()
    settle(page)
    # A column of the reader's row is as dark as the reader is busy.
    reds = page.locator("#plot").evaluate(
        """canvas => [...canvas.getContext("2d").getImageData(600, 44, 1, 15).data]
                     .filter((_, i) => i % 4 == 0)"""
    )
    busy = run.processors[0].busy / run.cycles
    assert sum(red < 110 for red in reds) == pytest.approx(15 * busy, abs=1)


@pytest.mark.slow
def test_text_stays_text_and_a_failure_is_shown(visit, tmp_path):
    folder = tmp_path / "a <b> & é"
    folder.mkdir()
    script = write_script(
        folder,
        f"""by_hand(device, 'DeviceZoneScopedN("{MARKUP}"); noc_async_read_barrier();')
stream(device, work=lambda block: block * block)  # {MARKUP}
raise ValueError({MARKUP!r})""",
    )
    run = launch("--report", folder / "page.html", script)
    assert run.returncode == 1
    page = visit(folder / "page.html")
    expect(page.locator("#failure")).to_contain_text(f"ValueError: {MARKUP}")
    expect(page.locator("#launches option")).to_have_count(2)
    page.get_by_role("button", name="compute").click()
    expect(page.locator("#written")).to_contain_text(f"# {MARKUP}")
    page.locator("#launches").select_option(index=0)
    expect(page.locator("#zone-table td").first).to_have_text(MARKUP)
    expect(page.locator("#written")).to_contain_text(MARKUP)
    assert {path.name for path in folder.iterdir()} == {"job.py", "page.html"}


def test_a_script_without_launches(visit, tmp_path):
    (tmp_path / "job.py").write_text("raise SystemExit(3)")
    assert launch(tmp_path / "job.py", "--report", tmp_path / "page.html").returncode == 3
    expect(visit(tmp_path / "page.html").locator("#nothing")).to_be_visible()


@pytest.mark.slow
def test_a_failure_while_writing_leaves_the_old_file(tmp_path):
    (tmp_path / "page.html").write_text("old")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    script = write_script(tmp_path, f"stream(device)\n{limit}")
    run = launch("--report", tmp_path / "page.html", script)
    assert run.returncode == 1
    assert "page.html': File too large" in run.stderr
    assert (tmp_path / "page.html").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"job.py", "page.html"}


def test_the_servers_page_hands_the_trace_to_a_viewer(visit):
    page = visit(Path(tilewright.__file__).parent / "_profile/open_perfetto.html")
    page.evaluate(
        """() => {
            window.fetch = async () => new Response("12345");
            window.open = (origin) => ({ postMessage(data) {
                const answer = new MessageEvent("message", { origin, data: "PONG" });
                if (data === "PING") dispatchEvent(answer);
                else window.received = data.perfetto.buffer.byteLength;
            } });
        }"""
    )
    page.get_by_role("button").click()
    expect(page.get_by_role("status")).to_contain_text("is open")
    assert page.evaluate("received") == 5


def test_a_tpc_run_has_its_slots_loops_and_source(visit, tmp_path):
    kernel = tpc.compile(Path(__file__).parents[1] / "tpc/vendor/add_f32.gaudi.O2.s")
    with tilewright.timeline():
        report = kernel.run(*np.zeros((3, 40, 128), np.float32), index_space=(2, 40), boxes=4)
    report.write_page(tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    expect(page.locator("#loads")).to_contain_text("VPU slot")
    expect(page.locator("#figures")).to_contain_text(f"Bundles{report.bundles:,}")
    expect(page.locator("#loop-table tr").nth(1)).to_contain_text("add_f32.gaudi.O2.s:30")
    expect(page.locator("#written")).to_contain_text("add.f32")
    expect(page.locator("#chip")).to_be_hidden()
    assert shown_range(page)[:2] == [0, report.cycles]


def test_a_mesh_shows_its_links_and_any_of_its_chips(visit, tmp_path):
    with tilewright.timeline():
        shift_round_a_ring(200, 4096)
    tilewright.last_run().write_page(tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    expect(page.locator("#mesh-headline")).to_have_text("A link between chips is the limit")
    expect(page.locator("#mesh-map .link")).to_have_count(4)
    expect(page.locator("#link-table")).to_contain_text("chip 3 to 0, east 0")
    for chip in (2, 0):
        page.locator("#mesh-map .core").nth(chip).click()
        expect(page.locator("#verdict-title")).to_have_text(f"Chip {chip} alone")
        settle(page)
        assert page.evaluate("view.launch.ethernet.map(({ to }) => to)") == [chip + 1]
