//nolint:misspell // Half of it is French.
package protocol

import "myai-relay/agentloop/problem"

// Tasks and workers.
var (
	ErrNotTask = problem.Define("not_task",
		"This conversation is not a worker's task.",
		"Cette conversation n’est pas une tâche d’un exécutant.")
	ErrTaskClosed = problem.Define("task_closed",
		"This task was merged or discarded: start a new one.",
		"Cette tâche a été fusionnée ou abandonnée : lancez-en une autre.")
	ErrTaskRunning = problem.Define("task_running",
		"This task is still working: wait for it, or stop it first.",
		"Cette tâche est encore en cours : attendez-la, ou arrêtez-la d’abord.")
	ErrNotWorker = problem.Define("not_worker",
		"That workspace is not a worker's: run “myai-agent serve” on its machine.",
		"Cet espace de travail n’est pas celui d’un exécutant : lancez « myai-agent serve » sur sa machine.")
	ErrWorkerSilent = problem.Define1("worker_silent",
		"The worker {worker} did not answer: check that “myai-agent serve” is running there, then try again.",
		"L’exécutant {worker} n’a pas répondu : vérifiez que « myai-agent serve » y fonctionne, puis réessayez.")
	ErrMoveOutdated = problem.Define("move_outdated",
		"The conversation went on while its files were being sent: send it again.",
		"La conversation a continué pendant l’envoi de ses fichiers : envoyez-la de nouveau.")
)
