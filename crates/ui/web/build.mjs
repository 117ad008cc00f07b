// Bundles the page into ../assets/app.js, which is committed so that `cargo install` needs no Node.js.
// With --check, it only fails if that file is out of date.
import { build } from "esbuild";
import fs from "node:fs";

const BUNDLE = "../assets/app.js";
const { outputFiles, metafile } = await build({
    entryPoints: ["src/main.ts"],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    lineLimit: 2000,
});
const packages = new Set(
    Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const licence = (folder) =>
    `${folder.replace("node_modules/", "")}\n\n${fs.readFileSync(`${folder}/LICENSE`, "utf8").trim()}`;
const credits = [...packages].sort().map(licence).join("\n\n----\n\n");
const text = `// Generated from ../web by \`npm run build\`.\n${outputFiles[0].text}/* It includes these packages.\n\n${credits}\n*/\n`;
if (!process.argv.includes("--check")) fs.writeFileSync(BUNDLE, text);
else if (fs.readFileSync(BUNDLE, "utf8") !== text)
    throw new Error("assets/app.js is out of date; run `npm run build` in crates/ui/web");
