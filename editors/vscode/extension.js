// @ts-check
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = async (context) => {
  const command = workspace.getConfiguration("ply").get("server", "ply8");
  const fileEvents = workspace.createFileSystemWatcher("**/{*.ply,*.pgn,target.toml}");
  const options = { documentSelector: [{ language: "ply" }], synchronize: { fileEvents } };
  const client = new LanguageClient("ply", "Ply", { command, args: ["lsp"] }, options);
  context.subscriptions.push(fileEvents, client);
  await client.start();
};
