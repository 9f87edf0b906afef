// Imports Streamlit's modules `fileNames` one at a time while the browser is idle, after `delayMilliseconds`, so that
// the first chart, table or widget of each type need not wait for its code.
function preloadModules(fileNames, delayMilliseconds) {
  const entryUrl = document.querySelector("script[type=module][src]").src;
  setTimeout(async () => {
    for (const fileName of fileNames) {
      await new Promise((resolve) => requestIdleCallback(resolve));
      await import(new URL(fileName, entryUrl));
    }
  }, delayMilliseconds);
}
