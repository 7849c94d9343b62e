"""The pages for rules, concepts and collections, and keys."""

import re

from playwright.sync_api import expect

from trimtab.keys import Key, create_key


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def test_its_files_come_with_a_strict_policy_and_nothing_beside_them_is_served(server):
    answer = server.http.get("/", follow_redirects=True)
    assert (answer.url.path, answer.headers["content-type"]) == ("/console/", "text/html; charset=utf-8")
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    for path in ("%2e%2e/sample.jsonl", "%00", "parts", "x" * 5000):
        assert server.http.get(f"/console/{path}").status_code == 404


def test_a_rule_is_found_paused_rescoped_deleted_and_brought_back(page, server, sample):
    rule = sample.correct("java", prefer=["java-coffee-2"], note="For the café")
    for n in range(51):
        sample.correct(f"part {n}", hide=["java-island-1"])
    server.http.post("/v1/collections/sample/search", json={"query": "java"})
    page.goto("#/rules")
    rows = page.locator("tbody tr")
    button(page, "Next page").click()
    expect(rows).to_have_text([re.compile("^part 0"), re.compile("^java")])
    page.get_by_role("searchbox").fill("CAFÉ")
    expect(rows.locator(".number")).to_have_text(["1"])
    button(page, "Pause java").click()
    expect(rows.locator(".badge")).to_have_text("paused")
    assert sample.rules.get(rule.id).state == "paused"

    page.get_by_role("link", name="java").click()
    page.get_by_label("Fires on").select_option("exact")
    page.get_by_label("Also fires for").fill("joe\nmud\n")
    sample.rules.update(rule.id, {"priority": 7})  # by someone else, while the form is open
    button(page, "Save changes").click()
    history = page.get_by_role("list", name="Changes")
    expect(history).to_contain_text("scope similar → exact")
    assert (
        dict(sample.rules.get(rule.id)).items()
        >= {"scope": "exact", "also_fire_for": ["joe", "mud"], "priority": 7}.items()
    )
    button(history, "Undo").click()
    expect(page.get_by_label("Fires on")).to_have_value("similar")

    button(page, "Delete").click()
    expect(page.get_by_text("This rule is gone")).to_be_visible()
    assert sample.info().rules == 51
    button(history, "Undo").click()
    expect(page.get_by_role("heading", name="java")).to_be_visible()
    assert sample.rules.get(rule.id).note == "For the café"


def test_only_the_proposals_that_are_accepted_become_rules(page, sample):
    hits = {query: sample.search(query).hits for query in ("bass", "seal")}
    triplets = "".join(f"{query}\t{top[8].text}\t{top[0].text}\n" for query, top in hits.items())
    page.goto("#/proposals")
    button(page, "Mine judgements").click()
    page.locator("[name=judgements]").set_input_files(file("triplets.tsv", triplets))
    button(page, "Mine").click()
    page.get_by_text("2 passages").first.click()
    expect(page.locator(".targets .up")).to_contain_text(hits["bass"][8].text)
    page.get_by_role("checkbox", name="seal").uncheck()
    button(page, "Accept 1 rule").click()
    expect(page.get_by_text("1 rule stored.")).to_be_visible()
    assert [rule.query for rule in sample.rules.find()[0]] == ["bass"]


def test_a_concept_is_found_by_meaning_shows_its_passages_and_is_renamed(page, sample):
    concept = sample.concepts.get(sample.concepts.find("espresso")[0][0].id)
    page.goto("#/concepts")
    page.get_by_role("searchbox").fill("espresso")
    first = page.get_by_role("list", name="Concepts").get_by_role("button").first
    expect(first).to_contain_text(concept.label)
    first.click()
    expect(page.locator(".examples p")).to_have_text([example.text for example in concept.examples])
    page.get_by_label("Label").fill("Coffee")
    page.keyboard.press("Enter")
    expect(first).to_contain_text("Coffeerenamed")
    assert sample.concepts.get(concept.id).label == "Coffee"


def test_a_collection_is_made_filled_from_a_file_and_deleted(page, trimtab):
    page.goto("#/collections")
    button(page, "New collection").click()
    page.keyboard.type("shop\n")
    tile = page.get_by_role("listitem", name="shop")
    button(tile, "Upload files").click()
    page.locator("[name=files]").set_input_files(file("teas.csv", "sku,text\n1,Green tea\n2,Black tea\n"))
    button(page, "Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("teas.csv has no 'id' column")
    page.get_by_text("Columns, encoding").click()
    page.get_by_label("Id column").fill("sku")
    button(page, "Upload").click()
    expect(page.get_by_role("region", name="Jobs")).to_contain_text("2 added")
    expect(tile.locator("dd")).to_have_text(["2", "2", "0", "0"])

    page.get_by_role("combobox", name="Collection").select_option("shop")
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_role("searchbox", name="Search shop").fill("green")
    page.keyboard.press("Enter")
    expect(page.locator(".hits .passage")).to_have_text(["Green tea", "Black tea"])

    page.go_back()
    page.go_back()
    button(tile, "Delete").click()
    page.keyboard.type("sho\n")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was deleted")
    page.keyboard.type("p\n")
    expect(page.get_by_role("combobox", name="Collection")).to_have_text("sample")
    assert trimtab.names() == ["sample"]


def test_it_asks_for_a_key_and_offers_only_what_that_key_allows(page, trimtab, sample):
    """Last in this file, since the server needs a key from here on."""
    reader = create_key(trimtab.store, Key(role="search"))
    tenant = create_key(trimtab.store, Key(role="admin", filter={"word": "java"}))
    menu = page.get_by_role("navigation", name="Pages").get_by_role("link")

    def enter(secret):
        page.get_by_label("API key").fill(secret)
        page.keyboard.press("Enter")

    page.add_init_script("sessionStorage['trimtab-key'] ??= 'tt-mistaken'")
    page.goto("#/search?q=python")
    expect(page.get_by_role("alert")).to_contain_text("isn't valid")
    enter(reader)
    expect(page.locator(".hits > li")).to_have_count(10)
    expect(menu).to_have_text(["Search", "Concepts", "Language model", "Collections"])
    expect(button(page, "Wrong")).to_have_count(0)

    button(page, "Forget key").click()
    enter(tenant)
    expect(menu).to_have_text(["Search", "Rules", "Language model", "Collections"])
    expect(page.locator(".hits code")).to_have_text([re.compile("^java-")] * 10)
    button(page, "Should be higher").last.click()
    expect(page.get_by_text("a key with a filter gets none")).to_be_visible()
    button(page, "Save rule").click()
    expect(page.get_by_text("Rule saved.")).to_be_visible()
    assert sample.rules.find()[0][0].filter == {"word": "java"}
    assert tenant not in page.url + page.content()
