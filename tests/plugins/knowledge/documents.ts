import { Buffer } from "node:buffer";
import { crc32, deflateRawSync, deflateSync } from "node:zlib";
import JSZip from "jszip";

const HELVETICA = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>";

/** A PDF with a line of text on each page. `padding` is white space that its compressed pages also hold. */
export function pdf(pages, { padding = 0, trailer = "", font = HELVETICA, annotations = [] } = {}) {
  const kids = pages.map((_, index) => `${4 + 2 * index} 0 R`).join(" ");
  const first = 4 + 2 * pages.length;
  const annots = annotations.map((_, index) => `${first + index} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} >>`,
    font,
    ...pages.flatMap((text, index) => {
      const content = Buffer.from(`BT /F1 12 Tf 72 720 Td (${text}) Tj ET${" ".repeat(padding)}`, "latin1");
      const stream = deflateSync(content).toString("latin1");
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${5 + 2 * index} 0 R
          /Resources << /Font << /F1 3 0 R >> >> /Annots [${annots}] >>`,
        `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
      ];
    }),
    ...annotations.map((entries) => `<< /Type /Annot /Rect [0 0 99 20] ${entries} >>`),
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${
    objects.length + 1
  } /Root 1 0 R ${trailer} >>\nstartxref\n${body.length}\n%%EOF`;
  return Buffer.from(body + table + end, "latin1");
}

/** A Word file. A paragraph that starts with "# " is a heading. */
export function docx(paragraphs, options = {}) {
  const body = paragraphs.map((text) => {
    const style = text.startsWith("# ") ? '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' : "";
    return `<w:p>${style}<w:r><w:t>${text.replace(/^# /, "")}</w:t></w:r></w:p>`;
  });
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  return zip(
    "word/document.xml",
    `<w:document xmlns:w="${namespace}"><w:body>${body.join("")}</w:body></w:document>`,
    options,
  );
}

/** An archive of one file. */
export function zip(name, text, { deflate = true } = {}) {
  const short = (...values) => Buffer.from(Uint16Array.from(values).buffer);
  const long = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const [content, path] = [Buffer.from(text), Buffer.from(name)];
  const data = deflate ? deflateRawSync(content) : content;
  const header = [
    short(20, 0, deflate ? 8 : 0, 0, 33),
    long(crc32(content), data.length, content.length),
    short(path.length, 0),
  ];
  const entry = Buffer.concat([long(0x04034b50), ...header, path, data]);
  const listing = Buffer.concat([long(0x02014b50), short(20), ...header, short(0, 0, 0), long(0, 0), path]);
  return Buffer.concat([
    entry,
    listing,
    long(0x06054b50),
    short(0, 0, 1, 1),
    long(listing.length, entry.length),
    short(0),
  ]);
}

/** A Word file from the XML inside its body, and inside its numbering and its styles. */
export function docxOf(body, { numbering = "", styles = "" } = {}) {
  const namespaces = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" ' +
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"';
  const archive = new JSZip();
  for (const [name, inside] of Object.entries({ document: `<w:body>${body}</w:body>`, numbering, styles })) {
    archive.file(`word/${name}.xml`, `<?xml version="1.0"?><w:${name} ${namespaces}>${inside}</w:${name}>`);
  }
  return archive.generateAsync({ type: "nodebuffer" });
}

const MINCHO =
  `/BaseFont /HeiseiMin-W3 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
  /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >>`;
const inOctal = (bytes) => Array.from(bytes, (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

/** Its font is not embedded, and names one of the standard's character maps. */
export const JAPANESE_PDF = pdf([inOctal(Buffer.from("返品は十四日以内", "utf16le").swap16())], {
  font: `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H
    /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 ${MINCHO} >>] >>`,
});
