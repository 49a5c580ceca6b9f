// In a narrow window the report needs the whole width, so the sidebar folds for it.
const narrow = matchMedia("(max-width: 1100px)");

function foldSidebar() {
  const showsReport = document.querySelector(".tab-pane.active iframe");
  // The class changes at once. aria-expanded waits for the animation, during which a
  // second click would open the sidebar again.
  const openToggle = document.querySelector(":not(.sidebar-collapsed) > .collapse-toggle");
  if (narrow.matches && showsReport) openToggle?.click();
}

narrow.addEventListener("change", foldSidebar);
document.addEventListener("shown.bs.tab", foldSidebar);
// A frame's load event does not bubble, so it is caught on its way down.
document.addEventListener("load", foldSidebar, true);
