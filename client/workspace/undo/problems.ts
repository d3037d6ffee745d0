import { defineProblems } from "../../link/wording.ts";

export const undoProblem = defineProblems({
  undo_busy: {
    en: "A call is still under way: answer or stop it, then restore the files.",
    fr: "Un appel est encore en cours : répondez-y ou arrêtez-le, puis restaurez les fichiers.",
  },
  undo_failed_on_client: {
    en: "Something went wrong on the machine that holds the files ({detail}): try again, or look there.",
    fr: "Une erreur s’est produite sur la machine qui détient les fichiers ({detail}) : réessayez, ou vérifiez sur place.",
  },
  undo_not_handed_over: {
    en: "The workspace has not handed this conversation to this device, so its files can be reviewed and restored only there.",
    fr: "L’espace de travail n’a pas confié cette conversation à cet appareil : ses fichiers ne s’examinent et ne se restaurent que sur place.",
  },
});
