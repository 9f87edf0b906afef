// A Streamlit component that stands for the content below the first screen, and requests it once: when more than
// `data.margin` pixels of it are visible, when the page is scrolled, or after a period without input.
const IDLE_MILLISECONDS = 2000;

export default function renderFoldPlaceholder({ data, parentElement, setTriggerValue }) {
  const placeholder = parentElement.querySelector("output");
  const page = document.querySelector("[data-testid=stMain]");
  placeholder.textContent = data.label;
  placeholder.ariaBusy = true;
  placeholder.stopListening?.();

  function requestContent() {
    placeholder.stopListening();
    placeholder.ariaBusy = true;
    setTriggerValue("request", window.innerHeight);
  }

  const controller = new AbortController();
  const listenerOptions = { signal: controller.signal, capture: true, passive: true };
  const observer = new IntersectionObserver(
    (entries) => (entries.at(-1).isIntersecting ? requestContent() : (placeholder.ariaBusy = false)),
    { rootMargin: `0px 0px -${data.margin}px 0px` },
  );
  const timer = setTimeout(requestContent, IDLE_MILLISECONDS);
  observer.observe(placeholder);
  page.addEventListener("scroll", ({ target }) => target === page && requestContent(), listenerOptions);
  // A script run would close an open dialog and reset a half-typed filter.
  for (const type of ["pointerdown", "keydown"]) {
    document.addEventListener(type, () => clearTimeout(timer), listenerOptions);
  }
  placeholder.stopListening = () => {
    controller.abort();
    observer.disconnect();
    clearTimeout(timer);
  };
  return placeholder.stopListening;
}
