// The dialogs that only a chat with a local workspace opens. The phone page never loads them.

import type { ChatState } from "../../port.ts";
import { PhoneDialog } from "./phone.tsx";
import { ReviewDialog } from "./review.tsx";

export function LocalDialogs({ state: { review, phone, handedTo } }: { state: ChatState }) {
  return (
    <>
      {review && <ReviewDialog review={review} />}
      {phone && <PhoneDialog phone={phone} handedTo={handedTo} />}
    </>
  );
}
