import assert from "node:assert/strict";
import { cp, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CHECKOUT, exec, filesMatching, read } from "../support/checkout.ts";

/** `deno task installs` builds the Next.js example, and that checks its types. */
const SOURCES = filesMatching(/^examples\/(?!nextjs\/).*\.tsx?$/);
/** These import packages that the root does not install, so `deno task check` cannot check them. */
const WITH_PACKAGES = filesMatching(/^examples\/.*package\.json$/).map((file) =>
  file.replace("package.json", "")
);
const hasPackages = (file) => WITH_PACKAGES.some((folder) => file.startsWith(folder));

Deno.test("the check task names every example that has no packages of its own", () => {
  const named = JSON.parse(read("deno.json")).tasks.check.split(" ");
  const isNamed = (file) =>
    named.some((path) => file.startsWith(`${path}/`) || path === file.replace(/[^/]+$/, "*.ts"));
  assert.deepEqual(SOURCES.filter((file) => !hasPackages(file) && !isNamed(file)), []);
});

Deno.test("the examples with packages of their own type-check, and our UI messages fit the AI SDK's", async () => {
  const dir = await mkdtemp(join(CHECKOUT, "tests/.example-"));
  try {
    const files = SOURCES.filter(hasPackages);
    for (const file of files) await cp(join(CHECKOUT, file), join(dir, file));
    await symlink("../node_modules", join(dir, "node_modules"));
    const config = {
      nodeModulesDir: "manual",
      lock: false,
      imports: { "@troupe/agents": "../../mod.ts" },
      compilerOptions: {
        jsx: "react-jsx",
        jsxImportSource: "react",
        lib: ["deno.window", "dom", "dom.iterable"],
      },
    };
    await writeFile(join(dir, "deno.json"), JSON.stringify(config));
    assert.ok(files.length > 0);
    await exec([Deno.execPath(), "check", "-q", ...files, "../apps/ui/sdk_types.ts"], dir);
  } finally {
    await rm(dir, { recursive: true });
  }
});
