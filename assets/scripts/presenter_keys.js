// Presentation remotes send PageUp and PageDown, and a Streamlit button has only one shortcut.
function bindPresenterKeys(buttonKeys) {
  window.onkeydown = (event) => {
    const button = document.querySelector(`.st-key-${buttonKeys[event.key]} button`);
    if (button) {
      event.preventDefault();
      button.click();
    }
  };
}
