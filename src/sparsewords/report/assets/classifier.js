// A classifier: its scores and confusions, each label's words, and explained examples.

const SCORE = DATA.score;
const MATRIX_LABELS = 12;
const EXAMPLES_SHOWN = 40;
const labelLink = (label) => (DATA.labels.some(({ name }) => name === label) ? link("labels", { q: label }, own(label)) : own(label));

const EXAMPLE_WORDS = DATA.examples.map(({ words, reasons: [first] }) => {
  const typed = [...first.ignored, ...first.read_as.map(([slip]) => slip)];
  return new Set([...words, ...typed].flatMap((word) => [word, ...word.split("_")]).map((word) => word.toLowerCase()));
});

/** The examples with that true label and that answer, which have every word of `q` as a whole word. */
function examplesWith({ q = "", label, predicted }) {
  const asked = q.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  const isConfusion = (example) => !label || !predicted || label === predicted || !(example.labels.includes(predicted) || example.predicted.includes(label));
  return DATA.examples.filter((example, at) =>
    (!label || example.labels.includes(label)) && (!predicted || example.predicted?.includes(predicted)) && isConfusion(example) && asked.every((word) => EXAMPLE_WORDS[at].has(word)));
}

/** A link to examples only if there are any. */
const examplesLink = (filter, ...children) => (examplesWith(filter).length ? link("examples", filter, children) : h("span", {}, children));
const wordBars = (words) => bars(words.map(({ word, score }) => [examplesLink({ q: word }, own(word)), score]));

function confusionMatrix() {
  const confused = SCORE.confusions.flatMap(({ label, predicted }) => [label, predicted]);
  const chosen = [...new Set([...confused, ...SCORE.labels.map(({ label }) => label)])].slice(0, MATRIX_LABELS);
  const labels = SCORE.labels.filter(({ label }) => chosen.includes(label)).sort((a, b) => String(a.label).localeCompare(b.label, "en", { numeric: true }));
  const cell = (truth, answer) => {
    const wrong = SCORE.confusions.find((entry) => entry.label === truth.label && entry.predicted === answer.label);
    const rows = truth === answer ? Math.round(truth.recall * truth.rows) : (wrong?.rows ?? 0);
    return h("td", { class: truth !== answer && "against", style: strength(Math.sqrt(rows / (truth.rows || 1)), 55) },
      rows > 0 && examplesLink({ label: truth.label, predicted: answer.label }, count(rows)));
  };
  const part = labels.length < SCORE.labels.length ? `, for the labels of the commonest mistakes` : "";
  return card("Confusions",
    h("p", { class: "soft small" }, `A row for each true label and a column for each answer${part}.${DATA.multi_label ? " A missed label shows only where a wrong one was given." : ""}`),
    h("div", { class: "scroll" }, h("table", { class: "matrix" },
      h("tr", {}, h("th"), labels.map(({ label }) => h("th", { scope: "col" }, labelLink(label)))),
      labels.map((truth) => h("tr", {}, h("th", { scope: "row" }, labelLink(truth.label)), labels.map((answer) => cell(truth, answer)))))));
}

function labelScores() {
  const value = (text) => h("td", { class: "value" }, text);
  const row = (s) => h("tr", {}, h("td", {}, labelLink(s.label)), [s.precision, s.recall, s.f1].map(percent).map(value), value(count(s.rows)));
  const header = h("tr", {}, h("th"), ["precision", "recall", "F1", "rows"].map((name) => h("th", { class: "value" }, name)));
  return card("Each label", h("table", { class: "ruled" }, header, SCORE.labels.map(row)));
}

function commonestMistakes() {
  const mistake = ({ label, predicted, rows }) => [examplesLink({ label, predicted }, own(label), " taken for ", own(predicted)), rows];
  return card("Commonest mistakes", bars(SCORE.confusions.slice(0, 12).map(mistake), 0));
}

function plainTable(title, lead, header, rows) {
  const cells = (tag, texts) => h("tr", {}, texts.map((text) => h(tag, { class: "value" }, text)));
  return card(title, h("p", { class: "soft small" }, lead), h("table", { class: "ruled" }, cells("th", header), rows.map((row) => cells("td", row))));
}

function trustCards() {
  const bins = SCORE.calibration.map((bin) => [percent(bin.probability), percent(bin.accuracy), count(bin.rows)]);
  const steps = SCORE.coverage.map((step) => [percent(step.coverage), percent(step.accuracy), step.confidence.toFixed(2)]);
  return h("div", { class: "columns" },
    plainTable("Calibration", `Probability and accuracy differ by ${percent(SCORE.calibration_error)} on average.`, ["probability", "accuracy", "rows"], bins),
    plainTable("Coverage", "The accuracy if only the most confident rows are answered.", ["coverage", "accuracy", "least confidence"], steps));
}

views.set("overview", {
  title: "Overview",
  render: () => [
    intro(`A classifier with ${count(DATA.labels.length)} labels`,
      SCORE ? `Scored on ${DATA.scored_on}: ${count(SCORE.rows)} rows.` : "It had too few rows to hold any out, so it has no scores.",
      !DATA.examples.length && ` This page quotes no text. Make the report with --data to add ${SCORE ? "" : "scores, confusions and "}explained examples.`),
    figures([
      ...(SCORE ? [DATA.multi_label ? ["micro-F1", percent(SCORE.micro_f1)] : ["accuracy", percent(SCORE.accuracy)], ["macro-F1", percent(SCORE.macro_f1)]] : []),
      ...(SCORE && !DATA.multi_label ? [["majority baseline", percent(SCORE.majority_baseline)]] : []),
      ["zeros", percent(DATA.sparsity)], ["zeros, by tokens", percent(DATA.token_sparsity)], ["words", count(DATA.words)],
      ...(DATA.pair_weights ? [["word-pair weights", count(DATA.pair_weights)]] : []),
    ]),
    SCORE && [h("div", { class: "stack" }, confusionMatrix()), h("div", { class: "columns" }, labelScores(), commonestMistakes())],
    SCORE?.coverage && trustCards(),
  ],
});

function labelCards({ q }) {
  const text = q.trim().toLowerCase();
  const exact = DATA.labels.filter(({ name }) => name === q);
  const near = ({ name, words }) => name.toLowerCase().includes(text) || words.some(({ word }) => word.startsWith(text));
  const labelCard = ({ name, words }) => card(own(name), wordBars(words), examplesWith({ label: name }).length > 0 && h("p", { class: "small" }, link("examples", { label: name }, "Examples")));
  return h("div", { class: "grid" },
    (exact.length ? exact : DATA.labels.filter(near)).slice(0, 100).map(labelCard), !text && card("The mask keeps most", wordBars(DATA.kept)));
}

views.set("labels", {
  title: "Words",
  render: (params) => [
    intro("The words that drive each label", "How far a word of its texts alone raises the label's score above the others'.", DATA.examples.length > 0 && " A word is a link if an example has it."),
    live("labels", [field("q", params, "Search by label or word")], labelCards),
  ],
});

const labelList = (labels) => (labels.length ? labels.map((label, at) => [at > 0 && ", ", labelLink(label)]) : "no label");

function reasonLines({ label, probability, pieces, pairs, dimensions }) {
  const most = Math.max(...pieces.map(([, value]) => Math.abs(value)), 1e-9);
  const piece = ([text, value]) =>
    Math.abs(value) < most / 25 ? text : h("mark", { class: value < 0 && "against", style: strength(value / most, 55), title: value.toFixed(2) }, text);
  const scored = (name, score) => `${name} ${score < 0 ? "−" : "+"}${Math.abs(score).toFixed(2)}`;
  return [
    DATA.multi_label && h("p", { class: "soft small" }, "For ", own(label), ` (${percent(probability)}):`),
    h("p", { class: "text", dir: "auto" }, pieces.map(piece)),
    remark("Pairs", pairs.map(({ word, score }) => scored(word, score))),
    remark("Dimensions", dimensions.map(({ name, score }) => scored(name, score))),
  ];
}

function remark(title, items) {
  return items.length > 0 && h("p", { class: "soft small" }, `${title}: `, own(items.slice(0, 12).join("; ")));
}

function exampleCard({ labels, predicted, confidence, reasons }) {
  const isRight = predicted?.length === labels.length && labels.every((label) => predicted.includes(label));
  const [first] = reasons;
  const verdict = predicted === null ? "✗ No known word" : [isRight ? "✓ " : "✗ ", labelList(predicted), !DATA.multi_label && ` ${percent(first.probability)}`];
  return card(null,
    h("div", {}, h("b", {}, verdict), h("span", { class: "soft" }, !isRight && [" · labelled ", labelList(labels)], ` · confidence ${confidence.toFixed(2)}`)),
    reasons.map(reasonLines),
    remark("Spelling", first.read_as.map(([typed, known]) => `${typed}, read as ${known}`)),
    remark("Ignored", first.ignored));
}

function exampleList(filter) {
  const found = examplesWith(filter);
  return [
    h("p", { class: "lead" }, `${found.length} of the ${DATA.examples.length} examples in this report match. They were chosen to show many kinds of mistake.`),
    firstOrAll(found, EXAMPLES_SHOWN, (shown) => h("div", { class: "stack" }, shown.map(exampleCard))),
  ];
}

views.set("examples", {
  title: "Examples",
  render(params) {
    if (!DATA.examples.length) return intro("No examples", "This page quotes no text. Make the report with --data and a file of labelled texts to see why each gets its answer.");
    const names = new Set([...DATA.labels.map(({ name }) => name), ...DATA.examples.flatMap((example) => example.labels)]);
    const labels = (prefix) => [...names].map((name) => [name, `${prefix} ${name}`]);
    return [
      intro("Why each text got its answer", "By integrated gradients: words that pushed ", h("mark", { style: strength(1, 40) }, "towards the answer"), " or ", h("mark", { class: "against", style: strength(1, 40) }, "away from it"), "."),
      live("examples", [
        field("q", params, "Search for whole words"),
        menu("label", params, "True label", [["", "Any label"], ...labels("Labelled")]),
        menu("predicted", params, "Answer", [["", "Any answer"], ...labels("Answered")]),
      ], exampleList),
    ];
  },
});

views.set("training", {
  title: "Training",
  render() {
    const over = (title, key, format) => curve(title, trainingHistory.map((point) => [point.epoch, point[key]]), (epoch) => `epoch ${epoch}`, format);
    const plainly = (loss) => loss.toFixed(2);
    return [
      intro("How it was trained", `The network is that of epoch ${DATA.training.best_epoch}${DATA.training.dev ? ", which had the lowest development loss" : ""}. The charts show it alone, while it was trained. `,
        DATA.training.dev && `The finished classifier, with its zeros${DATA.pair_weights ? " and its word pairs" : ""}, has a development accuracy of ${percent(DATA.training.dev.accuracy)}.`),
      h("div", { class: "columns" },
        h("div", { class: "stack" }, over("Development accuracy of the network alone", "dev_accuracy", percent), over("Development loss", "dev_loss", plainly), over("Training loss", "loss", plainly), over("Zeros", "sparsity", percent)),
        settings(DATA.training)),
    ];
  },
});
