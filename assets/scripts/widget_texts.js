// Translates the texts that Streamlit hard-codes in its widgets; it has no language setting.
// `translations` is a list of [English pattern, replacement], and is empty for English.
function translateWidgetTexts(locale, translations) {
  const USER_TEXT = "[data-testid=stText], [data-testid=stMarkdownContainer], [data-testid=stCaptionContainer], "
    + "[data-testid=stHtml], [data-testid=stFileChipName], [data-tag], [role=option], textarea, table, svg, style, script";
  const WIDGET_TEXT = "[data-testid=stFileUploaderDropzone] button, [data-testid=stTooltipContent], "
    + "[data-testid=stTooltipErrorContent], [data-testid=stDialog], [data-key^=__], [role=option]:not([data-key])";
  const state = (window.widgetTexts ??= { originals: new WeakMap() });
  const rules = translations.map(([pattern, replacement]) => [new RegExp(`^(?:${pattern})$`), replacement]);

  function translateText(text) {
    const rule = /[A-Za-z]{2}/.test(text) && rules.find(([pattern]) => pattern.test(text.trim()));
    return rule ? text.trim().replace(...rule) : text;
  }

  function translateTextNode(node) {
    const previous = state.originals.get(node);
    const original = previous?.translated === node.data ? previous.original : node.data;
    const translated = translateText(original);
    const parent = node.parentElement;
    if (translated === node.data || !parent) return;
    if (parent.closest("[data-testid=stText]") || (parent.closest(USER_TEXT) && !parent.closest(WIDGET_TEXT))) return;
    state.originals.set(node, { original, translated });
    node.data = translated;
  }

  function translateTree(root) {
    if (root.nodeType === Node.TEXT_NODE) return translateTextNode(root);
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) translateTextNode(walker.currentNode);
    for (const input of root.querySelectorAll?.("input[placeholder]") ?? []) {
      input.placeholder = translateText(input.placeholder);
    }
  }

  // Streamlit takes the calendar's language and the number format from the browser.
  Object.defineProperty(navigator, "language", { value: locale, configurable: true });
  document.documentElement.lang = locale;
  state.observer?.disconnect();
  translateTree(document.body);
  if (!rules.length) return;
  state.observer = new MutationObserver((mutations) => {
    for (const mutation of mutations) {
      (mutation.type === "characterData" ? [mutation.target] : mutation.addedNodes).forEach(translateTree);
    }
  });
  state.observer.observe(document.body, { childList: true, characterData: true, subtree: true });
}
