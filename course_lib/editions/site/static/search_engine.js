// Tokenizing and ranking for search. It is loaded with MiniSearch and the documents when search first opens.
(() => {
  const KIND_BOOSTS = { statement: 3, term: 3, section: 1.5, code: 0.6, help: 0.4 };
  const KINDS_WITH_OWN_TITLE = ["statement", "term", "section", "picture", "question"]; // the others repeat one of these
  const STOP_WORDS = new Set("a an and are do does for how in is of on the to what why".split(" "));
  const GREEK_NAMES = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau upsilon phi chi psi omega".split(" ");
  const ABBREVIATIONS = new Map(Object.entries({ thm: "theorem", lem: "lemma", prop: "proposition", cor: "corollary", defn: "definition" }));
  const STATEMENT_KIND = /^(def|lem|prop|cor|th)/i;
  // An abbreviation with dots, a number, a Greek letter, or a word with its hyphens and any detached prefix.
  const TOKEN = /(?:[a-z]\.){2,}(?:[a-z]\b)?|[a-z]\.[a-z]\b|\d+(?:\.\d+)*|\p{Script=Greek}|(?:(?:non|sub|co|mini) )?(?:(?!\p{Script=Greek})[\p{L}\p{M}])+(?:[-‐‑–]\p{Script=Latin}+)*/giu;

  /** Return `token` in lower case, without accents or separators, and in one spelling for British and American. */
  function normalizeToken(token) {
    if (/^\d/.test(token)) return token;
    const word = token.normalize("NFKD").toLowerCase().replace(/[^\p{L}]/gu, "");
    if (/^[α-ω]$/.test(word)) return GREEK_NAMES[word.charCodeAt(0) - "α".charCodeAt(0)];
    return ABBREVIATIONS.get(word) ?? word.replace(/(?<=..[iy])z/, "s").replace(/(?<=...)our/, "or");
  }

  /** Remove a suffix, so that "monotone" matches "monotonicity", and "coupled" matches "coupling". */
  const stemWord = (word) => word.replace(/(?<=[a-z]{4})(?:e?ness|icity|ity|ations?|ings?|e?ly|ers?|ed|es|e|(?<!s)s)$/, "");
  const splitCompound = (token) => token.split(/[-‐‑– ]/);
  const listTokens = (text) => text.match(TOKEN) ?? [];

  /** Return the index terms of `token`: itself and each part of a compound, each with its stem. */
  function listTerms(token) {
    const words = [token, ...splitCompound(token)].map(normalizeToken);
    return [...new Set([...words, ...words.map(stemWord)])];
  }

  function createQuery(text, fuzzy) {
    const createWordQuery = (token) => {
      const word = normalizeToken(token);
      const isLongWord = /^\D{3}/.test(word);
      return { combineWith: "OR", queries: [stemWord(word), { queries: [word], prefix: isLongWord, fuzzy: word.length > 4 && isLongWord && fuzzy }] };
    };
    const createTokenQuery = (token) => {
      const parts = splitCompound(token);
      if (parts.length === 1 || /^(non|sub|co)$/i.test(parts[0])) return createWordQuery(token);
      return { combineWith: "OR", queries: [createWordQuery(token), { combineWith: "AND", queries: parts.map(createWordQuery) }] };
    };
    const tokens = listTokens(text);
    // "Lemma 2.5" also finds Definition 2.5, since a reader may remember only the number.
    if (tokens.length === 2 && STATEMENT_KIND.test(tokens[0]) && /^\d+\.\d+$/.test(tokens[1])) {
      return { combineWith: "OR", queries: [tokens[1], { combineWith: "AND", queries: tokens.map(createWordQuery) }] };
    }
    const keywords = tokens.filter((token) => !STOP_WORDS.has(token.toLowerCase()));
    return { combineWith: "AND", queries: (keywords.length ? keywords : tokens).map(createTokenQuery) };
  }

  window.SgdSearchEngine = class {
    constructor(documents) {
      this.documents = documents;
      this.index = new MiniSearch({
        fields: ["title", "text"],
        tokenize: listTokens,
        processTerm: listTerms,
        searchOptions: {
          boost: { title: 4 },
          boostDocument: (id) => KIND_BOOSTS[documents[id].kind] ?? 1,
          tokenize: (term) => [term], // createQuery has already tokenized and normalized
          processTerm: (term) => term,
        },
      });
      this.index.addAll(documents.map(({ kind, title, text }, id) => ({ id, text, title: KINDS_WITH_OWN_TITLE.includes(kind) ? title : "" })));
    }

    /** Return the documents that have every word of `text`, best first. Allow for typos only if none has. */
    search(text) {
      let results = this.index.search(createQuery(text, false));
      if (!results.length) results = this.index.search(createQuery(text, 0.25));
      return results.map(({ id, terms }) => ({ ...this.documents[id], terms }));
    }

    /** Return the regular-expression match of each token in `text` that has one of the index `terms`. */
    findMatches(text, terms) {
      return [...text.matchAll(TOKEN)].filter(([token]) => listTerms(token).some((term) => terms.includes(term)));
    }
  };
})();
