// Delivers the WebSocket messages of one script run to Streamlit in one task, so that React renders the page once.
// Streamlit sends one message per element, and renders every element again whenever some have arrived.
// `fields` holds the protobuf field numbers of `ForwardMsg.new_session` and `ForwardMsg.session_status_changed`, and
// the tag of `SessionStatus.script_is_running`. A longer run is delivered every `timeoutMilliseconds`.
function installMessageBatching(fields, timeoutMilliseconds) {
  const LENGTH_DELIMITED = 2;

  // Returns the content of the message's field `fieldNumber`, or undefined.
  function findField(bytes, fieldNumber) {
    let offset = 0;
    function readVarint() {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes[offset++];
        value += (byte & 127) * scale;
        if (!(byte & 128)) return value;
      }
    }
    while (offset < bytes.length) {
      const tag = readVarint();
      const value = readVarint();
      const length = tag % 8 === LENGTH_DELIMITED ? value : 0;
      if (tag >> 3 === fieldNumber) return bytes.subarray(offset, offset + length);
      offset += length;
    }
  }

  window.WebSocket = class extends WebSocket {
    #pendingMessages = [];
    #isScriptRunning = false;
    #timer;

    constructor(...options) {
      super(...options);
      // These listeners precede Streamlit's. The events that `#flushMessages` dispatches are not trusted.
      this.addEventListener("message", (event) => event.isTrusted && this.#enqueueMessage(event));
      this.addEventListener("close", () => this.#flushMessages());
    }

    #enqueueMessage(event) {
      event.stopImmediatePropagation();
      this.#pendingMessages.push(event.data);
      const bytes = new Uint8Array(event.data);
      const status = findField(bytes, fields.sessionStatus);
      if (status) this.#isScriptRunning = status.includes(fields.isRunningTag);
      else if (findField(bytes, fields.newSession)) this.#isScriptRunning = true;
      document.documentElement.toggleAttribute("data-script-running", this.#isScriptRunning);
      if (this.#isScriptRunning) this.#timer ??= setTimeout(() => this.#flushMessages(), timeoutMilliseconds);
      else this.#flushMessages();
    }

    #flushMessages() {
      this.#timer = clearTimeout(this.#timer);
      for (const data of this.#pendingMessages.splice(0)) this.dispatchEvent(new MessageEvent("message", { data }));
    }
  };
}
