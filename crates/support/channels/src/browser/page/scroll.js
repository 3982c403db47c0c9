// Keeps the latest in sight, unless the reader has scrolled up.
/* global byId */
/* exported scrollToEnd, stayAtEnd, keepingPlace */

const scroller = byId("scroller");
let isFollowing = true;
let lastTop = 0;

function scrollToEnd() {
  isFollowing = true;
  scroller.scrollTop = scroller.scrollHeight;
}

function stayAtEnd() {
  if (isFollowing) scrollToEnd();
}

/** For a change that adds to the top. */
function keepingPlace(change) {
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  change();
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

scroller.onscroll = () => {
  const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 4;
  isFollowing = isAtEnd || (isFollowing && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
};
// A warning, a longer draft or a phone's keyboard would otherwise cover the end.
new ResizeObserver(stayAtEnd).observe(scroller);
