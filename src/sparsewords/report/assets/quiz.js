// Word intrusion, as in Sun et al. The round and the answers so far are in the address.

const ROUND = Math.min(10, DATA.quiz.length);

function question(round, number) {
  const { dimension, words } = DATA.quiz[(round * ROUND + number) % DATA.quiz.length];
  const scramble = (place) => Math.abs(Math.sin((dimension + 1) * 78.233 + place * 12.9898) * 43758.5453) % 1;
  const choices = [...words.keys()].sort((a, b) => scramble(a) - scramble(b)).map((place) => words[place]);
  return { dimension, choices, intruder: words.at(-1) };
}

function quizResult(round, answers) {
  const asked = [...answers].map((answer, number) => ({ ...question(round, number), answer: Number(answer) }));
  const isRight = ({ choices, answer, intruder }) => choices[answer] === intruder;
  const row = (entry) => h("tr", {},
    h("td", {}, isRight(entry) ? "✓ right" : "✗ wrong"), h("td", {}, dimensionLink(entry.dimension)), h("td", {}, "intruder: ", wordLink(entry.intruder)));
  return [
    intro(`You found ${asked.filter(isRight).length} of ${ROUND} intruders`, "Guessing would find one in six. ", link("quiz", { round: round + 1 }, "Play another round")),
    card(null, h("table", { class: "ruled" }, asked.map(row))),
  ];
}

views.set("quiz", {
  title: "Quiz",
  render(params) {
    if (!ROUND) return intro("No quiz", "This model has too few words to ask about.");
    const round = Math.max(0, parseInt(params.round) || 0);
    const answers = (params.answers ?? "").replace(/[^0-5]/g, "").slice(0, ROUND);
    if (answers.length === ROUND) return quizResult(round, answers);
    const { dimension, choices, intruder } = question(round, answers.length);
    const picked = /^[0-5]$/.test(params.pick) ? Number(params.pick) : null;
    const go = (changes) => () => (location.hash = address("quiz", { round, answers, ...changes }));
    const button = (word, place) => h("button", {
      class: picked !== null && (word === intruder ? "right" : place === picked && "wrong"),
      disabled: picked !== null,
      onclick: go({ pick: place }),
    }, own(word));
    return h("div", { class: "narrow" },
      intro("Which word does not belong?", `Question ${answers.length + 1} of ${ROUND}. Five are a dimension's top words, and one is an intruder.`),
      h("div", { class: "choices" }, choices.map(button)),
      picked !== null && [
        h("p", { role: "status" }, choices[picked] === intruder ? "Right. " : ["No, it was ", wordLink(intruder), ". "], "The others are from ", dimensionLink(dimension)),
        h("button", { "data-focus": true, onclick: go({ answers: answers + picked }) }, answers.length + 1 < ROUND ? "Next question" : "See the score"),
      ]);
  },
});
