import { Buffer } from "node:buffer";

export const SENTENCES = {
  "shift_jis": "返品は十四日以内に受け付けます。お近くの販売店にご相談ください。",
  "gbk": "退货期限为十四天，如果保险丝烧断，请联系附近的商店。",
  "euc-kr": "반품은 십사일 이내에 가능합니다. 가까운 매장에 문의하세요.",
  "windows-1251": "Возврат товара возможен в течение четырнадцати дней.",
  "windows-1253": "Η επιστροφή είναι δυνατή εντός δεκατεσσάρων ημερών.",
  "windows-1252": "Où est ma commande à 12 € ? Elle était prévue hier.",
};

const tables = new Map();

/** A text's bytes in an encoding of one or two bytes a character, found by decoding every such sequence. */
export function saveAs(text, encoding) {
  if (!tables.has(encoding)) {
    const pairs = Array.from({ length: 0x7f00 }, (_, n) => [0x81 + (n >> 8), n & 0xff]);
    const singles = Array.from({ length: 256 }, (_, n) => [n]);
    const decoder = new TextDecoder(encoding);
    tables.set(
      encoding,
      new Map([...pairs, ...singles].map((bytes) => [decoder.decode(Buffer.from(bytes)), bytes])),
    );
  }
  return Buffer.from([...text].flatMap((character) => tables.get(encoding).get(character)));
}
