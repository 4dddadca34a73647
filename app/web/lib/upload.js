// Sends files to a data set. It belongs to the workspace, so an upload and its outcome outlive a change of view.
import { path } from "./api.js";
import { useWindowEvent } from "./browser.js";
import { useRef, useState } from "./preact.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 32 * 2 ** 20;

const isPicture = ({ name }) => /\.(jpe?g|png|tiff?|webp|bmp|p[gpnb]m)$/i.test(name);
const bytesOf = (uploads) => uploads.reduce((sum, { file }) => sum + file.size, 0);

/** Pictures in requests of a modest size. All else joins the last, so that labels find their images. */
function inBatches(uploads) {
  const batches = [[]];
  for (const picture of uploads.filter(isPicture)) {
    const last = batches.at(-1);
    if (last.length < BATCH_FILES && bytesOf(last) < BATCH_BYTES) last.push(picture);
    else batches.push([picture]);
  }
  return batches.with(-1, [...batches.at(-1), ...uploads.filter((upload) => !isPicture(upload))]);
}

/** Sends the files in turn. On a refusal, `rest` holds those that were not stored. */
async function sendFiles(api, set, uploads, query, onProgress) {
  const batches = inBatches(uploads);
  const total = bytesOf(uploads) || 1;
  const replies = [];
  let sent = 0;
  for (const [index, batch] of batches.entries()) {
    const form = new FormData();
    for (const { name, file } of batch) form.append("files", file, name);
    const report = (share) => onProgress((sent + share * bytesOf(batch)) / total);
    try {
      replies.push(await api.upload(path`datasets/${set}/files`, query, form, report));
    } catch (error) {
      return { replies, error, rest: batches.slice(index).flat() };
    }
    sent += bytesOf(batch);
  }
  return { replies, rest: [] };
}

/** `onStored(summary)` is called once some files are in the set. */
export function useUpload(api, saver, onStored) {
  const [state, setState] = useState({});
  const queue = useRef(Promise.resolve());
  const busy = state.progress !== undefined;
  useWindowEvent("beforeunload", (event) => busy && event.preventDefault());

  async function run(set, uploads, query = {}, earlier = []) {
    const report = (progress) => setState({ set, files: uploads.length, progress });
    report(0);
    await saver.send();
    const { replies, error, rest } = await sendFiles(api, set, uploads, query, report);
    setState({ set, query, replies: [...earlier, ...replies], error, rest });
    if (replies.length) onStored(replies.at(-1));
  }

  // Files dropped during an upload wait their turn.
  const start = (...values) => (queue.current = queue.current.then(() => run(...values)));
  function resume(query, leftOut) {
    const uploads = state.rest.filter((upload) => upload !== leftOut);
    return start(state.set, uploads, { ...state.query, ...query }, state.replies);
  }
  return { ...state, busy, start, resume, dismiss: () => setState({}) };
}
