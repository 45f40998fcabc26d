import base64
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from aiohttp import web
from PIL import Image

from tests.agents.scenes import calling
from tests.agents.tools.builtins.rig import builtin, holding
from tests.endpoint import saying
from tests.knowledge.samples import docx, paragraph, pdf

FILES = ("list_files", "read_file", "create_file", "edit_file")


def picture(kind="PNG", pages=1):
    first, *others = [Image.new("RGB", (300, 200), (40 * page, 0, 0)) for page in range(pages)]
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=others)
    return file.getvalue()


async def test_a_long_file_is_read_in_parts_that_end_with_a_line():
    text = "".join(f"строка {number}\n" for number in range(1500))
    async with holding(*FILES) as rig:
        await rig.attach("log.txt", text.replace("\n", "\r\n").encode("utf-8-sig"))
        *parts, beyond = [await rig.text("read_file", name="log.txt", part=number) for number in (1, 2, 3, 4)]

    heads, _, bodies = zip(*(part.partition("\n") for part in parts), strict=True)
    assert heads == ("[Part 1 of 3]", "[Part 2 of 3]", "[Part 3 of 3]")
    assert "".join(bodies) == text
    assert all(body.endswith("\n") for body in bodies)
    assert "its last is 3" in beyond


async def test_documents_are_read_as_text():
    async with holding("read_file") as rig:
        await rig.attach("terms.PDF", pdf("Pay within 30 days."))
        await rig.attach("letter.docx", docx(paragraph("Уважаемая Анна")))
        terms, letter = await rig.answer([calling("read_file", name=name) for name in ("terms.PDF", "letter.docx")])

    assert terms.result.endswith("Pay within 30 days.")
    assert letter.result == "Уважаемая Анна"


async def test_a_file_that_cannot_be_read_is_named_with_the_cause():
    files = {
        "old.csv": ("цена".encode("cp1251"), "save it as UTF-8"),
        "wide.txt": ("price".encode("utf-16-le"), "save it as UTF-8"),
        "photo.png": (picture(), "is a picture"),
        "old.xls": (b"\xd0\xcf\x11\xe0", "save it as XLSX"),
        "broken.docx": (b"PK", "damaged"),
    }
    async with holding(*FILES) as rig:
        for name, (content, cause) in files.items():
            await rig.attach(name, content)
            assert cause in await rig.text("read_file", name=name)
        other = await rig.another()
        assert "has no file `old.csv`" in await other.text("read_file", name="old.csv")


async def test_an_edit_is_a_copy_and_repeating_it_makes_no_other():
    change = [{"old": "milk\neggs", "new": "milk\ntea"}, {"old": "", "new": "jam\n"}]
    async with holding(*FILES) as rig:
        await rig.attach("list.txt", original := "milk\r\neggs".encode("utf-8-sig"))
        first, again = [await rig.call("edit_file", name="list.txt", changes=change) for _ in range(2)]
        third = await rig.value("edit_file", name="list (2).txt", changes=[{"old": "tea", "new": "\\1"}])
        stale = await rig.value("edit_file", name="list.txt", changes=[{"old": "milk", "new": "oil"}])

        assert ([file.name for file in first.files], first.files) == (["list (2).txt"], again.files)
        assert third == {"file": "list (3).txt"}
        assert await rig.content("list.txt") == original
        assert await rig.content("list (3).txt") == "milk\r\n\\1\r\njam\r\n".encode("utf-8-sig")
        assert stale["note"] == "It lacks what was changed in `list (3).txt`, a later copy."
        assert [(each["name"], each["from"]) for each in await rig.value("list_files")] == [
            ("list.txt", "user"),
            *((f"list ({number}).txt", "assistant") for number in (2, 3, 4)),
        ]


async def test_an_edit_overlooks_what_a_model_cannot_see_and_keeps_it_elsewhere():
    async with holding(*FILES) as rig:
        await rig.attach("a.csv", '\r\n\r\n\r\n1,"two\nlines"\r\n2,"чаи\u0306\n1\xa0kg"\r3,x\r\n'.encode())
        await rig.value("edit_file", name="a.csv", changes=[{"old": '2,"чай\n1 kg"\n3', "new": "4"}])

        assert await rig.content("a (2).csv") == b'\r\n\r\n\r\n1,"two\nlines"\r\n4,x\r\n'


async def test_edits_are_made_all_or_none():
    async with holding(*FILES) as rig:
        assert await rig.value("create_file", name="../notes", text="one two two") == {"file": "notes.txt"}
        for old, cause in [("two", "more than once"), ("three", "is not in `notes.txt`")]:
            changes = [{"old": "one", "new": "1"}, {"old": old, "new": "2"}]
            assert cause in await rig.text("edit_file", name="notes.txt", changes=changes)
        assert "only text files" in await rig.text("create_file", name="report.pdf", text="Sales")
        assert len(await rig.value("list_files")) == 1


async def test_a_csv_file_gets_no_formula_and_opens_in_excel():
    table = "имя,сумма,телефон\nАнна,-1.5e3,+44 (20) 7946-0000\n"
    async with holding(*FILES) as rig:
        await rig.value("create_file", name="a.csv", text=table)
        assert await rig.content("a.csv") == table.encode("utf-8-sig")
        for text in ("=1+1", 'a,"@SUM(A1)"', "a;-B2", "a\n+cmd|x"):
            assert "as a formula" in await rig.text("create_file", name="b.CSV", text=text)
        await rig.attach("own.csv", b"1,=A1*2\n")
        assert "as a formula" in await rig.text("edit_file", name="own.csv", changes=[{"old": "", "new": "=A1"}])
        assert await rig.value("edit_file", name="own.csv", changes=[{"old": "1,", "new": "2,"}])


async def test_excel_gets_numbers_and_dates_and_text_stays_text():
    texts = ["=1+1", "@SUM(A1)", "{=A1}", "https://example.com", "<r><t>a</t></r>", "_x0041_"]
    columns = {
        "=text": (texts, texts),
        "odd": (["a\0b\x1b\n", "x" * 40_000, " a ", True], ["a\ufffdb\ufffd\n", "x" * 32_767, " a ", True]),
        "amount": ([1, -2.5, "10.50", "", 123456789012], [1, -2.5, 10.5, None, 123456789012]),
        "code": (["007", "123", "+79001234567", "1e5"],) * 2,
        "id": ([4111111111111111, 5], ["4111111111111111", "5"]),
        "card": (["4111111111111111"],) * 2,
        "day": (
            ["2026-03-01", "2026-03-01T12:30:00Z", "2026-02-30", "1850-01-01", "01/02/2026"],
            [datetime(2026, 3, 1), datetime(2026, 3, 1, 21, 30), "2026-02-30", "1850-01-01", "01/02/2026"],  # noqa: DTZ001
        ),
    }
    given, expected = ([[*each[side], *[None] * 6][:6] for each in columns.values()] for side in (0, 1))
    table = {"name": "a.XLSX", "columns": list(columns), "rows": list(zip(*given, strict=True))}
    async with holding("export_excel", "read_file", timezone="Asia/Tokyo") as rig:
        made, again = [await rig.value("export_excel", **table) for _ in range(2)]
        content, read = await rig.content("a.xlsx"), await rig.text("read_file", name="a.xlsx")
        ragged = await rig.text("export_excel", name="b", columns=["a", "b"], rows=[[1, 2], [1]])

    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [list(column) for column in sheet.iter_cols(min_row=2, values_only=True)] == expected
    assert next(sheet.values) == tuple(columns)
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert not any(cell.hyperlink for cell in sheet["A"])
    assert (sheet["C4"].number_format, sheet["A2"].number_format) == ("0.00", "@")
    assert made == again == {"file": "a.xlsx", "rows": 6, "note": "Cells cut to the most that Excel holds: 1."}
    assert "007" in read
    assert "row 2 has 1 cells" in ragged


def seen_in(request):
    urls = [part["image_url"]["url"] for part in request["messages"][-1]["content"] if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def looking(endpoint, **eyes):
    models = {"eyes": endpoint.settings | eyes, "blind": endpoint.settings | {"model": "blind"}}
    return {"tools": {"look": builtin("look_at_file", model="eyes")}, "models": models}


async def test_a_vision_model_reads_a_picture_or_some_pages(endpoint, db, stored):
    usage = {"choices": [], "usage": {"prompt_tokens": 900, "completion_tokens": 4}}
    endpoint.answers += [[usage, *saying("It is black.")], saying("They are red.")]
    async with holding("read_file", **looking(endpoint, vision=True), db=db) as rig:
        await rig.attach("photo.png", picture())
        await rig.attach("scan.pdf", picture("PDF", pages=7))
        await rig.attach("broken.pdf", b"%PDF-1.7")
        assert (await rig.text("read_file", name="scan.pdf")).endswith("Try `look`.")
        photo = await rig.text("look", name="photo.png", question="What colour?")
        scan = await rig.text("look", name="scan.pdf", question="And these?", first_page=2)
        assert "its last is 7" in await rig.text("look", name="scan.pdf", question="?", first_page=8)
        assert "damaged" in await rig.text("look", name="broken.pdf", question="?")

    assert (photo, scan) == ("It is black.", "[Only pages 2 to 6 of 7 were looked at.]\nThey are red.")
    assert endpoint.requests[0]["messages"][-1]["content"][-1] == {"type": "text", "text": "What colour?"}
    assert [each.size for each in seen_in(endpoint.requests[0])] == [(300, 200)]
    pages = seen_in(endpoint.requests[1])
    assert [page.getpixel((700, 500))[0] for page in pages] == pytest.approx([40, 80, 120, 160, 200], abs=4)
    assert {page.width for page in pages} == {1568}
    assert await stored("SELECT model, input_tokens, output_tokens FROM usage WHERE NOT estimated") == [
        ("eyes", 900, 4)
    ]


@pytest.mark.parametrize(
    ("eyes", "cause", "asked"),
    [({}, "the model `eyes` cannot see pictures", []), ({"vision": True, "fallback": "blind"}, "400", ["fake"])],
)
async def test_a_model_that_cannot_see_is_not_asked(endpoint, eyes, cause, asked):
    endpoint.answers += [web.Response(status=400), saying("A cat, I suppose.")]
    async with holding(**looking(endpoint, **eyes)) as rig:
        await rig.attach("photo.png", picture())
        assert cause in await rig.text("look", name="photo.png", question="What is it?")

    assert [request["model"] for request in endpoint.requests] == asked


async def test_personal_data_is_hidden_in_the_question_and_the_picture_is_still_sent(endpoint):
    endpoint.answers.append(saying("Yes."))
    user = {"name": "Hope Street"}  # No tagger would take it for a person's.
    async with holding(**looking(endpoint, vision=True), pseudonymise=True, user=user) as rig:
        await rig.attach("bill.png", picture())
        assert await rig.text("look", name="bill.png", question="Is it for Hope Street, hope@example.com?") == "Yes."

    assert "hope" not in endpoint.requests[0]["messages"][-1]["content"][-1]["text"].lower()
    assert len(seen_in(endpoint.requests[0])) == 1


async def test_steps_can_query_and_export_with_no_model(tmp_path):
    (tmp_path / "empty.db").touch()
    steps = {
        "query": {"tool": "sql", "args": {"sql": "SELECT $1 AS said", "values": ["{{ user.note }}"]}, "next": "export"},
        "export": {"tool": "export_excel", "args": {"name": "report", "last_query": True}},
    }
    tools = {"sql": builtin("sql_query", url="sqlite:///empty.db")}
    async with holding(tools=tools, steps=steps, start="query", folder=tmp_path, user={"note": "=A1'--"}) as rig:
        await rig.session.wait()
        content = await rig.content("report.xlsx")

    (_, (cell,)) = openpyxl.load_workbook(io.BytesIO(content)).active.rows
    assert (cell.value, cell.data_type, rig.model.requests) == ("=A1'--", "s", [])
