// Data flows one way: the connection feeds the store, and each view redraws from it.

import { followAddress } from "./address.js";
import { stayConnected } from "./connection.js";
import { showCurves } from "./curves.js";
import { TrainForm } from "./form.js";
import { showHealth } from "./health.js";
import { Histories } from "./histories.js";
import { showImportance } from "./importance.js";
import { showJob } from "./job.js";
import { offerSignOut } from "./login.js";
import { showNodes } from "./nodes.js";
import { offerPredictions } from "./predict.js";
import { showQueue } from "./queue.js";
import { showScores } from "./scores.js";
import { showSites } from "./sites.js";
import { showSiteScores } from "./sitescores.js";
import { Store } from "./store.js";
import { showTimeline } from "./timeline.js";
import { showTrials } from "./trials.js";

const store = new Store(), histories = new Histories(store), form = new TrainForm(store);

showQueue(store);
showJob(store, histories);
showScores(store);
showSiteScores(store);
showCurves(store, histories);
showTrials(store, histories);
showImportance(store, histories);
offerPredictions(store);
showSites(store);
showTimeline(store);
showNodes(store);
showHealth(store);
offerSignOut(store);
followAddress(store);
stayConnected(store, () => form.load());
