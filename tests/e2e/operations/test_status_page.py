"""The status page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from rig.groups import Group, Member, stabilise, subscription
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    opened = browser.new_page()
    opened.set_default_timeout(120_000)
    yield opened
    opened.close()


def rows(page, section):
    return page.eval_on_selector_all(
        f"#{section} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.innerText))"
    )


def load_until(page, url, holds, what):
    """On a busy machine, another broker may not answer within the page's patience."""
    wait_until(lambda: page.goto(url) and holds(), what)


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_shows_each_kind_of_broker_and_the_groups_of_all(make_monitored, kafka, subject, page):
    cluster, (endpoint, _) = make_monitored([subject, kafka, subject], {"offsets.topic.replication.factor": 3})
    topic = cluster.create_topic("orders", assignment=[[0, 2], [1, 0], [2, 0]])
    for partition in range(3):
        topic.write([b"x"] * 1000, partition)
    groups = [Group(cluster, f"group-{number}") for number in range(3)]
    for number, group in enumerate(groups):
        group.commit({("orders", partition): 1000 - 400 * number for partition in range(3)})
    assert {group.coordinator().id for group in groups} == {0, 1, 2}

    lags = [["group-2", "2,400"], ["group-1", "1,200"], ["group-0", "0"]]
    load_until(page, endpoint.url, lambda: [row[:2] for row in rows(page, "groups")] == lags, "every group's lag")
    software = ["Odradek 0.1.0", "Apache Kafka 3.9", "Odradek 0.1.0"]
    load_until(page, endpoint.url, lambda: [row[2] for row in rows(page, "brokers")] == software, "each broker's kind")
    assert rows(page, "brokers")[cluster.controller().id][1] == "up, controller"
    assert "2 of 3 on Odradek" in page.inner_text("#summary")
    assert rows(page, "topics")[0][:2] == ["orders", "3"]
    assert page.locator("#attention").count() == 0
    heights = [float(point.split(",")[1]) for point in page.get_attribute("polyline.in", "points").split()]
    assert min(heights) < 100, "the writes are drawn"

    cluster.create_topic("orders-lone", assignment=[[2]])
    cluster.brokers[2].stop()
    load_until(page, f"{endpoint.url}/?find=orders", lambda: "1 offline" in page.inner_text("#summary"), "the stop")
    assert [row[:3] for row in rows(page, "attention")] == [
        ["orders-lone", "0", "offline"],
        ["orders", "0", "under-replicated"],
        ["orders", "2", "under-replicated"],
    ]
    assert rows(page, "brokers")[2][:2] == ["2", "down"]
    assert_fits_a_phone(page)


def test_names_stay_text_and_nothing_else_is_loaded(make_monitored, page, hostile_names, cleanup):
    cluster, (endpoint,) = make_monitored()
    cluster.create_topic("t" * 249)
    for name in [*hostile_names, "w" * 5000]:
        member = Member(Group(cluster, name), subscription("orders"), session_timeout_ms=600_000)
        member.connection.client_id = name
        cleanup.callback(member.close)
        stabilise(member)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(endpoint.url)

    shown = {(row[0], row[-1]) for row in rows(page, "groups")}
    assert {(name, name) for name in hostile_names if name.isprintable()} < shown
    assert len(shown) == len(hostile_names) + 1
    assert (page.title(), page.locator("script, img").count()) == ("Odradek broker 0", 0)
    assert requested == [f"{endpoint.url}/"]
    assert_fits_a_phone(page)

    page.fill("input[name=find]", hostile_names[1])
    page.click("button")
    page.wait_for_url("**/?find=*")
    page.click("text=Keep refreshing")
    page.wait_for_url("**live=1")
    page.goto(page.url.removesuffix("&live=1"))
    assert page.input_value("input[name=find]") == hostile_names[1]
    assert [row[0] for row in rows(page, "groups")] == [hostile_names[1]]
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.full)])
def test_it_stays_short_however_many_partitions_need_attention(make_monitored, page, count):
    cluster, (endpoint,) = make_monitored()
    for number in range(count // 2):
        cluster.znodes.create(f"/brokers/topics/topic-{number}", b'{"version":1,"partitions":{"0":[0,7],"1":[0,7]}}')
    load_until(page, endpoint.url, lambda: f"{count:,} under-replicated" in page.inner_text("#summary"), "all of them")
    assert len(rows(page, "attention")) == len(rows(page, "topics")) == 100
    assert f"100 of {count:,}" in page.inner_text("#attention")
    assert len(page.content()) < 50_000
    page.goto(f"{endpoint.url}/?find=topic-{count // 2 - 1}")
    assert len(rows(page, "attention")) == 2
