/** Gets the model, while there is still a network. */

import { startPretrainedOllama } from "../../test/support/pretrained.ts";

await (await startPretrainedOllama()).stop();
