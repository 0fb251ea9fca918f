// Data flows one way: the connection feeds the store, and each view redraws from it.

import { stayConnected } from "./connection.js";
import { showCurves } from "./curves.js";
import { TrainForm } from "./form.js";
import { Histories } from "./histories.js";
import { showJob } from "./job.js";
import { offerSignOut } from "./login.js";
import { showNodes } from "./nodes.js";
import { showQueue } from "./queue.js";
import { Store } from "./store.js";
import { showTimeline } from "./timeline.js";
import { showTrials } from "./trials.js";

const store = new Store(), histories = new Histories(store), form = new TrainForm(store);

// The address names the selected job, so that it can be reloaded or sent to someone.
const linkedJob = () => /^#job-(\d+)$/.exec(location.hash)?.[1] ?? "";
store.select(linkedJob());
store.on(["selection"], () => history.replaceState(null, "", store.selected ? `#job-${store.selected}` : location.pathname));
addEventListener("hashchange", () => store.job(linkedJob()) && store.select(linkedJob()));

showQueue(store);
showJob(store, histories);
showCurves(store, histories);
showTrials(store, histories);
showTimeline(store);
showNodes(store);
offerSignOut(store);
stayConnected(store, () => form.load());
