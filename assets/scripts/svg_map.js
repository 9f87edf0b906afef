// A Streamlit component that shows the SVG markup in `data`, with a tooltip, and reports the clicked area's adcode.
export default function renderSvgMap({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector("figure");
  if (frame.markup !== data) {
    frame.markup = data;
    frame.innerHTML = `${data}<p hidden></p>`;
  }
  frame.ariaBusy = false;
  const tooltip = frame.lastChild;
  frame.onclick = ({ target }) => target.dataset.adcode && setTriggerValue("place", target.dataset.adcode);
  frame.onpointerleave = () => (tooltip.hidden = true);
  frame.onpointermove = ({ target, clientX, clientY }) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    tooltip.textContent = target.dataset.hover ?? "";
    tooltip.hidden = !tooltip.textContent;
    tooltip.style.left = `${x + 14 + tooltip.offsetWidth < width ? x + 14 : x - 14 - tooltip.offsetWidth}px`;
    tooltip.style.top = `${Math.min(y + 14, height - tooltip.offsetHeight)}px`;
  };
}
