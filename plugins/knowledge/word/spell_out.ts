import type { Buffer } from "node:buffer";
import { DOMParser, XMLSerializer } from "@xmldom/xmldom";
import JSZip from "jszip";
import { equationText } from "./equation.ts";
import { Numbering } from "./numbering.ts";
import { childrenOf, find, isWithin } from "./xml.ts";

const TEXT_PARTS = /^word\/(document\d*|footnotes|endnotes)\.xml$/;

/** The same file with its paragraphs' numbers and its equations written as text, since mammoth reads neither. */
export async function spelledOut(docx: Buffer): Promise<Buffer> {
  const zip = await JSZip.loadAsync(docx);
  const read = async (path: string): Promise<Element | undefined> => {
    const xml = await zip.file(path)?.async("string");
    return xml === undefined ? undefined : parse(xml);
  };
  const numbering = new Numbering(await read("word/numbering.xml"), await read("word/styles.xml"));
  for (const { name } of zip.file(TEXT_PARTS)) {
    const root = (await read(name))!;
    writeNumbers(root, numbering);
    writeEquations(root);
    zip.file(name, new XMLSerializer().serializeToString(root));
  }
  return await zip.generateAsync({ type: "nodebuffer" });
}

function parse(xml: string): Element {
  const errorHandler = (_level: string, message: string): never => {
    throw new Error(message);
  };
  const document = new DOMParser({ errorHandler }).parseFromString(xml.replace(/^\uFEFF/, ""), "text/xml");
  return document.documentElement;
}

function writeNumbers(root: Element, numbering: Numbering): void {
  for (const paragraph of Array.from(root.getElementsByTagNameNS(root.namespaceURI, "p"))) {
    const settings = find(paragraph, "pPr");
    // A text box is in the file twice, and mammoth reads the copy that is no "Choice".
    if (!settings || find(settings, "rPr", "del") || isWithin(paragraph, "Choice")) continue;
    const label = numbering.next(paragraph);
    if (label === undefined) continue;
    paragraph.insertBefore(runOf(root, `${label} `), settings.nextSibling);
    // List 0 is no list, so mammoth adds no number of its own.
    const noList = make(root, "numPr", ...["ilvl", "numId"].map((name) => make(root, name)));
    for (const each of childrenOf(noList)) each.setAttributeNS(root.namespaceURI, "w:val", "0");
    settings.insertBefore(noList, settings.firstChild);
  }
}

function writeEquations(root: Element): void {
  for (const name of ["oMathPara", "oMath"]) {
    for (const equation of Array.from(root.getElementsByTagNameNS("*", name))) {
      equation.parentNode?.replaceChild(runOf(root, equationText(equation)), equation);
    }
  }
}

function runOf(root: Element, text: string): Element {
  return make(root, "r", make(root, "t", root.ownerDocument.createTextNode(text)));
}

function make(root: Element, name: string, ...children: Node[]): Element {
  const element = root.ownerDocument.createElementNS(root.namespaceURI, `w:${name}`);
  for (const child of children) element.appendChild(child);
  return element;
}
