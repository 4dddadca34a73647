// Sends files to a data set. It belongs to the workspace, so an upload and its outcome outlive a change of view.
import { path } from "./api.js";
import { useWindowEvent } from "./browser.js";
import { useRef, useState } from "./preact.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 32 * 2 ** 20;

const MEDIA = /\.(jpe?g|png|tiff?|webp|bmp|p[gpnb]m|hei[cf]|dcm|dicom|mp4|m4v|mov|avi|mkv|webm)$/i;

const isMedia = ({ name }) => MEDIA.test(name);
const bytesOf = (uploads) => uploads.reduce((sum, { file }) => sum + file.size, 0);

/** Pictures and videos in requests of a modest size. All else joins the last, so that labels find their images. */
function inBatches(uploads) {
  const batches = [[]];
  for (const picture of uploads.filter(isMedia)) {
    const last = batches.at(-1);
    const fits = last.length < BATCH_FILES && bytesOf([...last, picture]) <= BATCH_BYTES;
    if (fits || !last.length) last.push(picture);
    else batches.push([picture]);
  }
  return batches.with(-1, [...batches.at(-1), ...uploads.filter((upload) => !isMedia(upload))]);
}

/** Sends the files in turn. `rest` holds those to send again: on a refusal all that were not stored, else the labels' batch. */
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
  return { replies, rest: batches.at(-1) };
}

const needsAnswer = ({ error, replies }) => Boolean(error) || replies.at(-1).kept.length > 0;

/**
 * `onStored(summary)` is called once some files are in the set. `sending` is the upload under way. Each of the
 * `outcomes` stays until it is dismissed or, if all went well, until the next upload.
 */
export function useUpload(api, saver, onStored) {
  const [sending, setSending] = useState(null);
  const [outcomes, setOutcomes] = useState([]);
  const queue = useRef(Promise.resolve());
  useWindowEvent("beforeunload", (event) => sending && event.preventDefault());

  async function run(set, uploads, query = {}, earlier = []) {
    const report = (progress) => setSending({ set, files: uploads.length, progress });
    report(0);
    await saver.send();
    const { replies, error, rest } = await sendFiles(api, set, uploads, query, report);
    const outcome = { set, query, replies: [...earlier, ...replies], error, rest };
    setOutcomes((known) => [...known.filter(needsAnswer), outcome]);
    setSending(null);
    if (replies.length) onStored(replies.at(-1));
  }

  // Files dropped during an upload wait their turn.
  const start = (...values) => (queue.current = queue.current.then(() => run(...values)));
  const dismiss = (outcome) => setOutcomes((known) => known.filter((each) => each !== outcome));
  function resume(outcome, query, leftOut) {
    dismiss(outcome);
    const uploads = outcome.rest.filter((upload) => upload !== leftOut);
    return start(outcome.set, uploads, { ...outcome.query, ...query }, outcome.replies);
  }
  const forget = (set) => setOutcomes((known) => known.filter((each) => each.set !== set));
  return { sending, outcomes, busy: Boolean(sending), start, resume, dismiss, forget };
}
