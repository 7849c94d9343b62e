"""The search page: marks, sliders, previews and undo."""

from playwright.sync_api import expect

C = "/v1/collections/sample"
HTML = '<img src=x onerror="window.broken=1"><b id=injected>&amp;</b>'


def settle(page):
    expect(page.locator("[aria-busy=true], .skeleton:visible")).to_have_count(0)


def ids(page, name="Hits"):
    settle(page)
    items = page.get_by_role("list", name=name, exact=True).locator("> li")
    return items.evaluate_all("items => items.map(item => item.dataset.id)")


def search(page, query):
    page.goto("")
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    page.wait_for_selector(".hits")
    return ids(page)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def mark(page, rank, name):
    button(page.locator(".hits > li").nth(rank - 1), name).click()


def ranking(sample, query, **options):
    return [hit.id for hit in sample.search(query, **options).hits]


def test_three_clicks_save_what_the_preview_showed_and_one_more_undoes_it(page, server, sample):
    server.http.post(f"{C}/search", json={"query": "tell me about java"})
    plain = search(page, "java")
    assert plain == ranking(sample, "java")
    reason = sample.search("java", explain=True).hits[0].explanation.concepts[0]
    expect(page.locator(".hits .chip").first).to_have_text(f"{reason.label}{reason.score:+.2f}")

    mark(page, 9, "Should be higher")
    mark(page, 1, "Wrong")
    preview, promised = page.get_by_role("region", name="Preview"), ids(page, "After")
    assert ids(page, "Before") == plain
    assert plain[8] in promised[:5]
    assert plain[0] not in promised[:5]
    expect(preview.locator(".rankings li.up .movement")).to_have_text(str(8 - promised.index(plain[8])))
    expect(preview.locator(".others li")).to_contain_text(["tell me about java"])
    expect(preview.get_by_role("img", name="The query has moved")).to_be_visible()
    raised, lowered = (
        preview.get_by_role("list", name=name).locator("span").all_inner_texts() for name in ("Raised", "Lowered")
    )
    assert sample.info().rules == 0

    button(page, "Save rule").click()
    expect(page.get_by_text("1 rule fired")).to_be_visible()
    assert ids(page) == promised == ranking(sample, "java")
    (rule,), _ = sample.rules.find()
    assert raised == [edit.label for edit in rule.edits if edit.add > 0] != []
    assert lowered == [edit.label for edit in rule.edits if edit.add < 0]

    button(page, "Undo").click()
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert (ids(page), sample.info().rules) == (plain, 0)


def test_a_passage_found_by_other_words_can_be_preferred_and_another_query_left_alone(page, server, sample):
    server.http.post(f"{C}/search", json={"query": "tell me about python"})
    other = ranking(sample, "tell me about python")
    search(page, "python")
    button(page, "Find the right passage").click()
    page.keyboard.type("ball python enclosure")
    settle(page)
    button(page.get_by_role("dialog"), "Should be higher").first.click()
    button(page, "Leave alone").click()
    expect(page.get_by_text("left alone")).to_be_visible()
    button(page, "Save rule").click()
    expect(page.get_by_text("Rule saved.")).to_be_visible()
    assert ranking(sample, "ball python enclosure")[0] in ids(page)[:5]
    assert ranking(sample, "tell me about python") == other


def test_sliders_steer_live_without_counting_as_traffic_and_save_as_a_rule(page, server, sample):
    plain, known = search(page, "jaguar"), server.http.get(f"{C}/searches").json()
    concept = sample.search("jaguar", explain=True).explanation.concepts[0]
    page.get_by_role("slider", name=concept.label).focus()
    for _ in range(15):
        page.keyboard.press("ArrowLeft")
    steer = [{"concept": concept.concept, "add": -1.5}]
    assert ids(page) == ranking(sample, "jaguar", steer=steer) != plain
    assert page.locator(".map .point").count() == len({*plain, *ids(page)})

    for phrase, way, add in (("video game console", "Toward", 1), ("rainforest", "Away", -1)):
        page.get_by_label("Steer by a phrase").fill(phrase)
        button(page, way).click()
        steer.append({"text": phrase, "add": add})
    steered = ids(page)
    assert steered == ranking(sample, "jaguar", steer=steer)
    assert server.http.get(f"{C}/searches").json() == known

    button(page, "Save as rule").click()
    assert ids(page, "After") == steered
    button(page, "Save rule").click()
    expect(page.get_by_text("1 rule fired")).to_be_visible()
    assert ids(page) == steered == ranking(sample, "jaguar")
    expect(page.get_by_role("slider", name=concept.label)).to_have_value("0")
    page.get_by_role("switch", name="Rules").click()
    assert ids(page) == plain


def test_the_whole_correction_works_by_keyboard(page, sample):
    page.goto("#/search")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("crane\n")
    plain = ids(page)
    for key in ("ArrowDown", "w", *"jjjjjjj", "k", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(button(page.locator(".hits > li").nth(6), "Should be higher")).to_be_focused()
    page.keyboard.press("s")
    expect(page.get_by_text("Rule saved.")).to_be_visible()
    (rule,), _ = sample.rules.find()
    assert (rule.prefer[0].id, rule.avoid[0].id) == (plain[6], plain[0])
    page.keyboard.press("u")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert ids(page) == plain
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_a_recent_search_opens_with_its_filter_from_the_list_or_by_its_id(page, server, sample):
    asked = {"query": "mercury", "filter": {"sense": "god", "tenant": {"$ne": 2**53 + 1}}}
    answer = server.http.post(f"{C}/search", json=asked).json()
    page.goto("#/recent")
    page.get_by_role("searchbox").fill(answer["search_id"])
    page.get_by_role("link", name="mercury").click()
    page.wait_for_selector(".hits")
    page.reload()
    page.wait_for_selector(".hits")
    assert ids(page) == [hit["id"] for hit in answer["hits"]]
    mark(page, 7, "Should be higher")
    button(page, "Save rule").click()
    expect(page.get_by_text("Rule saved.")).to_be_visible()
    assert sample.rules.find()[0][0].filter == asked["filter"]


def test_refusals_and_a_lost_server_are_explained_and_lose_no_marks(page, sample):
    sample.correct("bass", prefer=[ranking(sample, "bass")[0]])
    first = search(page, "bass").index(sample.rules.find()[0][0].prefer[0].id)
    mark(page, first + 1, "Wrong")
    expect(page.get_by_role("alert")).to_contain_text("contradicts rule")
    page.route("**/search?", lambda route: route.abort(), times=1)
    button(page, "Show more").click()
    expect(page.get_by_text("The server doesn't answer")).to_be_visible()
    button(page, "Try again").click()
    assert len(ids(page)) == 30
    expect(page.get_by_role("button", name="Wrong", pressed=True)).to_have_count(1)
    button(page, "Filter").click()
    page.keyboard.type("{oops\n")
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")


def test_html_in_documents_labels_queries_and_notes_stays_text_and_fits_a_phone(page, server, sample):
    query = f"kumquat {HTML}"
    document = {"id": HTML, "title": HTML, "text": query + "x" * 200, "metadata": {HTML: HTML}}
    server.http.post(f"{C}/documents", json={"documents": [document]}).raise_for_status()
    concept = sample.search(query, explain=True).hits[0].explanation.concepts[0].concept
    sample.concepts.rename(concept, HTML)
    page.set_viewport_size({"width": 360, "height": 700})

    def is_text_in(*selectors):
        for selector in selectors:
            expect(page.locator(selector).filter(has_text=HTML).first).to_be_attached()
        assert page.evaluate("[window.broken, document.querySelector('#injected, main img')]") == [None, None]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    search(page, query)
    button(page, "Why?").first.click()
    mark(page, 1, "Should be higher")
    page.get_by_label("Note").fill(HTML)
    is_text_in(".hits h3", ".passage", ".chip", ".breakdown a", "footer code", ".rankings li", ".map title")
    button(page, "Save rule").click()
    is_text_in(".fired a")
    for address, selectors in {
        "recent": ["td a"],
        "history": [".events a"],
        f"concepts?id={concept}": ["h2"],
        "rules": ["td a", "td small"],
        f"rule?id={sample.rules.find()[0][0].id}": ["h1", ".targets code", ".targets p"],
    }.items():
        page.goto(f"#/{address}")
        is_text_in(*selectors)
    expect(page.get_by_label("Note")).to_have_value(HTML)
    page.evaluate("name => location.hash = '#/rules?collection=' + encodeURIComponent(name)", HTML.replace("/", ""))
    expect(page.get_by_role("alert")).to_contain_text("<b id=injected>")
