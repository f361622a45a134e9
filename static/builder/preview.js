// The preview of the saved draft, at the selected entry, in a frame the size of a phone.
"use strict";

const PREVIEW_PAUSE = 250;
let previewed = "";
let previewTimer = null;

function previewAddress() {
  const part = partAt(selected);
  const place = selected === "ending" ? { page: "thanks" } : { at: part?.id.trim() || "welcome" };
  return `${state.preview}?${new URLSearchParams({ ...place, lang: translation || work.language })}`;
}

// The new page loads out of sight and then replaces the old, so it neither flickers nor takes the focus.
function loadPreview() {
  const phone = byId("phone");
  const whole = allQuestions().some(isAssigned) ? "All arms are shown here. The Preview tab shows each alone." : "This is what respondents see.";
  const caption = state.faults.length ? "This is the last version that had nothing to fix." : whole;
  byId("preview-caption").textContent = caption;
  const [address, wanted] = [previewAddress(), `${previewAddress()} ${state.faults.length ? "" : state.version}`];
  if (!phone.offsetParent || trouble || isUnsaved() || wanted === previewed) return;
  previewed = wanted;
  phone.querySelector(".loading")?.remove();
  const frame = element("iframe", { class: "loading", title: "The form on a phone", src: address });
  frame.onload = () => {
    // A frame has no document that can be read if the network is down or the session has ended.
    if (!frame.contentDocument) {
      previewed = "";
      return frame.remove();
    }
    for (const old of phone.querySelectorAll("iframe:not(.loading)")) old.remove();
    frame.className = "";
    // "Quick exit" leaves a blank page, from which nothing leads back.
    frame.onload = () => frame.contentDocument?.URL === "about:blank" && frame.contentWindow.location.replace(address);
  };
  phone.append(frame);
}

function drawPreview() {
  clearTimeout(previewTimer);
  previewTimer = setTimeout(loadPreview, PREVIEW_PAUSE);
}
