// Sends files to a data set. It belongs to the workspace, so an upload and its outcome outlive a change of view.
import { path } from "./api.js";
import { useWindowEvent } from "./browser.js";
import { useRef, useState } from "./preact.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 32 * 2 ** 20;

const PICTURE = /\.(jpe?g|png|tiff?|webp|bmp|p[gpnb]m|hei[cf]|avif|jp2|dcm|dicom)$/i;
const VIDEO = /\.(mp4|m4v|mov|avi|mkv|webm|m2?ts|mpe?g|wmv|h26[45])$/i;
const MAY_BE_STACK = /\.tiff?$/i;
const LABELS = /\.(tps|pts|[ct]sv|txt|json|xml|h5)$/i;

const bytesOf = (uploads) => uploads.reduce((sum, { file }) => sum + file.size, 0);

/**
 * Pictures in requests of a modest size. All else joins the last, so that labels find their images. Videos stay
 * with any labels, since the service picks frames from a video that comes without.
 */
function inBatches(uploads) {
  const onlyMedia = uploads.every(({ name }) => PICTURE.test(name) || VIDEO.test(name));
  const goesEarly = ({ name }) => onlyMedia || PICTURE.test(name);
  const batches = [[]];
  for (const upload of uploads.filter(goesEarly)) {
    const last = batches.at(-1);
    const fits = last.length < BATCH_FILES && bytesOf([...last, upload]) <= BATCH_BYTES;
    if (fits || !last.length) last.push(upload);
    else batches.push([upload]);
  }
  return batches.with(-1, [...batches.at(-1), ...uploads.filter((upload) => !goesEarly(upload))]);
}

/** Sends the files in turn. `rest` holds those to send again: on a refusal all that were not stored, else the labels' batch. */
async function sendFiles(api, set, uploads, query, onProgress) {
  const batches = inBatches(uploads);
  // TIFF stacks are images if they come with stills or labels, which one batch of several cannot tell.
  const withStills = uploads.some(({ name }) => LABELS.test(name) || (PICTURE.test(name) && !MAY_BE_STACK.test(name)));
  const options = batches.length > 1 && withStills ? { ...query, stacks: "images" } : query;
  const total = bytesOf(uploads) || 1;
  const replies = [];
  let sent = 0;
  for (const [index, batch] of batches.entries()) {
    const form = new FormData();
    for (const { name, file } of batch) form.append("files", file, name);
    const report = (share) => onProgress((sent + share * bytesOf(batch)) / total);
    try {
      replies.push(await api.upload(path`datasets/${set}/files`, options, form, report));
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

  async function run({ set, onDone, query = {}, replies: earlier = [] }, uploads) {
    const report = (progress) => setSending({ set, files: uploads.length, progress });
    report(0);
    await saver.send();
    const { replies, error, rest } = await sendFiles(api, set, uploads, query, report);
    const outcome = { set, onDone, query, replies: [...earlier, ...replies], error, rest };
    setOutcomes((known) => [...known.filter(needsAnswer), outcome]);
    setSending(null);
    if (replies.length) onStored(replies.at(-1));
    if (!error) onDone?.();
  }

  // Files dropped during an upload wait their turn.
  const enqueue = (...values) => (queue.current = queue.current.then(() => run(...values)));
  const start = (set, uploads, onDone) => enqueue({ set, onDone }, uploads);
  const dismiss = (outcome) => setOutcomes((known) => known.filter((each) => each !== outcome));
  /** `leftOut` names a file, which may lie in a ZIP. */
  function resume(outcome, answers, leftOut) {
    dismiss(outcome);
    const { error, replies, rest } = outcome;
    const uploads = rest.filter(({ name }) => name !== leftOut);
    const query = { ...outcome.query, ...answers };
    if (leftOut && uploads.length === rest.length) query.leave_out = [...(query.leave_out ?? []), leftOut];
    // A batch that is sent again will give its notes again.
    const earlier = error ? replies : replies.with(-1, { ...replies.at(-1), notes: [] });
    return enqueue({ ...outcome, query, replies: earlier }, uploads);
  }
  const forget = (set) => setOutcomes((known) => known.filter((each) => each.set !== set));
  return { sending, outcomes, busy: Boolean(sending), start, resume, dismiss, forget };
}
