/** In base64, this fits the 10 MiB that the server takes in one request. */
const MOST_BYTES = 7 * 2 ** 20;

/** Files as their bytes. The server tells what each is, and how its text is encoded. */
export async function readAttachments(files: readonly File[]): Promise<object[]> {
  if (files.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES) {
    throw new Error(`The attachments must be under ${MOST_BYTES / 2 ** 20} MiB together.`);
  }
  return await Promise.all(files.map(async (file) => {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    return { type: "file", name: file.name, data };
  }));
}
