// Files as people drop or pick them, and their way to the service. An upload is { name, file }.
import { path } from "./api.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 32 * 2 ** 20;

const isPicture = ({ name }) => /\.(jpe?g|png|tiff?|webp|bmp|p[gpn]m)$/i.test(name);

export const pickedFiles = (files) =>
  [...files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    // A folder is read a hundred entries at a time.
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found;
    found.push(...(await Promise.all(entries.map(filesUnder))).flat());
  }
}

export async function droppedFiles({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return entries.length ? (await Promise.all(entries.map(filesUnder))).flat() : pickedFiles(files);
}

const bytesOf = (uploads) => uploads.reduce((sum, { file }) => sum + file.size, 0);

/** Requests of a modest size. Labels go last, so that they find their images. */
export function inBatches(uploads) {
  const batches = [];
  for (const upload of uploads.toSorted((a, b) => isPicture(b) - isPicture(a))) {
    const last = batches.at(-1);
    if (last && last.length < BATCH_FILES && bytesOf(last) < BATCH_BYTES) last.push(upload);
    else batches.push([upload]);
  }
  return batches;
}

/** Sends the batches in turn. On a refusal, `rest` holds those that were not stored. */
export async function sendBatches(api, set, batches, query, onProgress) {
  const total = bytesOf(batches.flat()) || 1;
  const replies = [];
  let sent = 0;
  for (const [index, batch] of batches.entries()) {
    const form = new FormData();
    for (const { name, file } of batch) form.append("files", file, name);
    const report = (share) => onProgress((sent + share * bytesOf(batch)) / total);
    try {
      replies.push(await api.upload(path`datasets/${set}/files`, query, form, report));
    } catch (error) {
      return { replies, error, rest: batches.slice(index) };
    }
    sent += bytesOf(batch);
  }
  return { replies, rest: [] };
}
