// Data flows one way: the connection feeds the store, and each view redraws from it.

import { followAddress } from "./address.js";
import { stayConnected } from "./connection.js";
import { showCurves } from "./curves.js";
import { TrainForm } from "./form.js";
import { Histories } from "./histories.js";
import { showJob } from "./job.js";
import { offerSignOut } from "./login.js";
import { showNodes } from "./nodes.js";
import { showQueue } from "./queue.js";
import { showScores } from "./scores.js";
import { Store } from "./store.js";
import { showTimeline } from "./timeline.js";
import { showTrials } from "./trials.js";

const store = new Store(), histories = new Histories(store), form = new TrainForm(store);

showQueue(store);
showJob(store, histories);
showScores(store);
showCurves(store, histories);
showTrials(store, histories);
showTimeline(store);
showNodes(store);
offerSignOut(store);
followAddress(store);
stayConnected(store, () => form.load());
