"""Drives `ply8 lsp` through a client that checks each message against the protocol. PLY8 names the command."""

import asyncio
import json
import os
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
import pytest_lsp
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

PLY8 = os.environ["PLY8"]
ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.asyncio


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[PLY8, "lsp"]))
async def client(lsp_client: LanguageClient):
    await lsp_client.initialize_session(lsp.InitializeParams(capabilities=client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()


class Document:
    def __init__(self, client, path, text=None):
        self.client, self.uri, self.version = client, path.as_uri(), 1
        self.text = path.read_text() if text is None else text
        self.id = lsp.TextDocumentIdentifier(self.uri)
        client.text_document_did_open(
            lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(self.uri, "ply", 1, self.text))
        )

    def at(self, context):
        """The position of the `$` in some text of the document."""
        offset = self.text.index(context.replace("$", "")) + context.index("$")
        lines = self.text[:offset].split("\n")
        return lsp.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    def replace(self, old, new):
        change = lsp.TextDocumentContentChangePartial(lsp.Range(self.at("$" + old), self.at(old + "$")), new)
        self.text, self.version = self.text.replace(old, new, 1), self.version + 1
        versioned = lsp.VersionedTextDocumentIdentifier(self.version, self.uri)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(versioned, [change]))

    async def diagnostics(self):
        self.client.diagnostics.pop(self.uri, None)
        async with asyncio.timeout(60):
            while self.uri not in self.client.diagnostics:
                await asyncio.sleep(0.01)
        return list(self.client.diagnostics[self.uri])

    async def definition(self, context):
        return await self.client.text_document_definition_async(lsp.DefinitionParams(self.id, self.at(context)))

    async def rename(self, context, name):
        edit = await self.client.text_document_rename_async(lsp.RenameParams(self.id, self.at(context), name))
        return edit.changes


def path_of(uri):
    return Path(unquote(uri.removeprefix("file://")))


def apply(path, edits):
    lines = path.read_text().split("\n")
    for edit in reversed(edits):
        line = lines[edit.range.start.line]
        lines[edit.range.start.line] = (
            line[: edit.range.start.character] + edit.new_text + line[edit.range.end.character :]
        )
    path.write_text("\n".join(lines))


@pytest.fixture
def engine(tmp_path):
    folder = tmp_path / "my engine é"
    subprocess.run([PLY8, "new", folder, "--from", "mychess"], check=True, capture_output=True)
    return folder


async def test_errors_come_and_go_as_one_types(client, tmp_path):
    main = Document(client, tmp_path / "unsaved.ply", "fn main(input: u8) -> u16 {\r\n/* 𝄞 */ input as u16\r\n}")
    assert await main.diagnostics() == []
    main.replace("input as", "inptu as")
    [error] = await main.diagnostics()
    assert error.message == "cannot find `inptu`\nhelp: did you mean `input`?"
    assert error.range == lsp.Range(lsp.Position(1, 9), lsp.Position(1, 14))
    main.replace("inptu as", "1 as")
    assert await main.diagnostics() == []


async def test_a_module_finds_its_engine_and_its_bindings(client, engine):
    search = Document(client, engine / "common/search.ply")
    assert await search.diagnostics() == []
    assert path_of((await search.definition("engine::$explore")).uri) == engine / "moves.ply"
    bundled = await search.definition("side = $opponent(")
    assert "fn opponent" in path_of(bundled.uri).read_text().split("\n")[bundled.range.start.line]

    # An unsaved change in one file is an error in another.
    tree = Document(client, engine / "common/tree.ply")
    assert await tree.diagnostics() == []
    tree.replace("has_move: bool", "moved: bool")
    assert "has no field `has_move`" in (await search.diagnostics())[0].message


async def test_a_driver_finds_its_target_and_a_program_one_that_suits_it(client, tmp_path):
    assert await Document(client, ROOT / "targets/c64/display.ply").diagnostics() == []
    assert await Document(client, ROOT / "targets/savant/controller/main.ply").diagnostics() == []
    demo = Document(client, tmp_path / "demo.ply", "use bios;\nfn main() {}\n")
    assert await demo.diagnostics() == []
    assert (await demo.definition("use $bios")).uri.endswith("targets/ibm-pc/bios.ply")


async def test_hover_completion_outline_colours_and_formatting(client, engine):
    search = Document(client, engine / "common/search.ply")
    hover = await client.text_document_hover_async(lsp.HoverParams(search.id, search.at("here.$check")))
    assert hover.contents.value == "```ply\ncheck: u8\n```\n\nThe ray from the king to a man that checks it, or 0."

    outline = await client.text_document_document_symbol_async(lsp.DocumentSymbolParams(search.id))
    assert ("try_move", lsp.SymbolKind.Function) in [(symbol.name, symbol.kind) for symbol in outline]

    colours = await client.text_document_semantic_tokens_full_async(lsp.SemanticTokensParams(search.id))
    assert list(colours.data[:5]) == [0, 0, search.text.index("\n"), 0, 0]

    original = search.text
    search.replace("pub fn search() {", "pub   fn search ( )\n{")
    options = lsp.FormattingOptions(4, True)
    [edit] = await client.text_document_formatting_async(lsp.DocumentFormattingParams(search.id, options))
    assert edit.new_text == original

    search.replace("engine::explore();", "node[ply + 1].")
    items = await client.text_document_completion_async(lsp.CompletionParams(search.id, search.at("1].$\n")))
    assert ("alpha", "alpha: i16") in [(item.label, item.detail) for item in items]


async def test_references_and_renaming_reach_every_file_and_the_tests(client, engine):
    tree = Document(client, engine / "common/tree.ply")
    where = lsp.ReferenceParams(lsp.ReferenceContext(False), tree.id, tree.at("    $beta: i16"))
    files = {path_of(found.uri).name for found in await client.text_document_references_async(where)}
    assert files == {"game.ply", "hash.ply", "pruning.ply", "search.ply", "tests.ply"}

    for uri, edits in (await tree.rename("    $from: u8", "origin")).items():
        apply(path_of(uri), edits)
    assert "Move { from: here.origin" in (engine / "common/search.ply").read_text()
    subprocess.run([PLY8, "test", engine, "--target", "interp"], check=True, capture_output=True)


async def test_an_unsafe_renaming_is_refused(client, engine):
    thinking = Document(client, engine / "common/thinking.ply")
    with pytest.raises(JsonRpcException, match="not yours to edit"):
        await thinking.rename("pub fn $think", "muse")
    with pytest.raises(JsonRpcException, match="clash"):
        await thinking.rename("let $mate =", "finished")


async def test_a_lens_has_the_bytes_on_each_cpu(client, tmp_path):
    path = tmp_path / "sum.ply"
    path.write_text("fn main(input: u8) -> u16 { input as u16 * 3 }\nfn unused() {}\n")
    [lens] = await client.text_document_code_lens_async(lsp.CodeLensParams(Document(client, path).id))
    sizes = dict(reversed(part.split(" on ")) for part in lens.command.title.removeprefix("bytes: ").split(", "))
    assert set(sizes) == {"z80", "6502", "f8", "8086"}
    measured = subprocess.run([PLY8, "size", path, "--json"], check=True, capture_output=True)
    for row in json.loads(measured.stdout):
        assert {source["name"]: source["bytes"] for source in row["sources"]}["main"] == int(sizes[row["target"]])
