// The studio's script is the code of web/, as the runtime holds it once the types are stripped. That needs no
// bundler and no file beside the modules, so it is the same from a checkout, from npm and from JSR.
//
// In return, web/ is one scope: each top-level name is exported, is unique, and is a function, a class or JSON.
// A test finds any name that the script uses and lacks.
import * as web from "./web/mod.ts";

const IMPORTS = `
import { Fragment, h, render } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Graph, layout } from "@dagrejs/dagre";
import { createParser } from "eventsource-parser";
import { Lexer } from "marked";`;

export function script(): string {
  const declarations = Object.entries(web).map(([name, value]) =>
    `const ${name} = ${typeof value === "function" ? value : JSON.stringify(value)};`
  );
  return [IMPORTS, ...declarations, `${web.start.name}();\n`].join("\n\n");
}
