// What is on screen lives in the address, "#/view?set=...", so that reload, Back and links work.
import { queryString } from "./api.js";
import { useEffect, useState } from "./preact.js";

function currentRoute() {
  const [view, query] = location.hash.slice(2).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

export const link = ({ view, ...values }) => `#/${view}${queryString(values)}`;

export const goTo = (route) => location.assign(link(route));

/** Changes when the user goes elsewhere, but not with a frame, an image or an option. */
export function whereabouts() {
  const { view, set, video, job } = currentRoute();
  return link({ view, set, video, job });
}

/** Changes part of the route without adding to the browser's history. */
export const amendRoute = (changes) => location.replace(link({ ...currentRoute(), ...changes }));

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
