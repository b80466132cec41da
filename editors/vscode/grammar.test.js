// Runs the grammar in the engine that VS Code uses.
const assert = require("node:assert");
const fs = require("node:fs");
const test = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const SOURCE = String.raw`#[inline] pub fn go(param: u8) -> Side { // note
    'rows: for i in 0..=0x2Au16 { board::put('a', '\'', A1); }
    /* outer /* inner */ still */ let text = "one \
        two"; after
}
param DEPTH: u8 = 4;`;

test("each word has its scope", async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => require("./syntaxes/ply.tmLanguage.json"),
  });
  const grammar = await registry.loadGrammar("source.ply");
  const found = [];
  let stack = textmate.INITIAL;
  for (const line of SOURCE.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    found.push(...tokens.map((it) => `${line.slice(it.startIndex, it.endIndex).trim()} ${it.scopes.at(-1)}`));
    stack = ruleStack;
  }
  for (const expected of [
    "inline entity.other.attribute-name",
    "go entity.name.function",
    "param variable.other",
    "param storage.type",
    "u8 support.type",
    "Side entity.name.type",
    "// note comment.line.double-slash",
    "'rows entity.name.label",
    "0x2Au16 constant.numeric",
    "board entity.name.namespace",
    "'a' string.quoted.single",
    String.raw`'\'' string.quoted.single`,
    "A1 variable.other.constant",
    "still comment.block",
    "two string.quoted.double",
    "after variable.other",
  ]) {
    assert(found.includes(`${expected}.ply`), `${expected} is not in:\n${found.join("\n")}`);
  }
});
