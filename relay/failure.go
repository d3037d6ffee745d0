package relay

import (
	"errors"

	"myai-relay/agentloop/problem"
	"myai-relay/codebase"
	"myai-relay/codebase/attachment"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

// failure turns any error into a problem for a user. It blames the disk only for an error that came from there.
func failure(err error) *problem.Problem {
	switch {
	case errors.Is(err, codebase.ErrTooManyPaths):
		return protocol.ErrIndexPaths.With(codebase.MaxPaths)
	case errors.Is(err, codebase.ErrTooManyFiles):
		return protocol.ErrIndexFiles.With(codebase.MaxFiles)
	case store.IsDamaged(err):
		return protocol.ErrDatabaseDamaged.With(err)
	case store.IsDiskFailure(err):
		return protocol.ErrStorage.With(err)
	}
	if refused, ok := errors.AsType[*attachment.Error](err); ok {
		return attachmentProblem(refused)
	}
	return problem.From(err)
}

func attachmentProblem(refused *attachment.Error) *problem.Problem {
	switch name := refused.Name; refused.Reason {
	case attachment.ErrScanned:
		return protocol.ErrAttachmentScanned.With(name)
	case attachment.ErrEmpty:
		return protocol.ErrAttachmentEmpty.With(name)
	case attachment.ErrEncrypted:
		return protocol.ErrAttachmentEncrypted.With(name)
	case attachment.ErrDamaged:
		return protocol.ErrAttachmentDamaged.With(name)
	case attachment.ErrOldOffice:
		return protocol.ErrAttachmentOldOffice.With(name)
	case attachment.ErrEncoding:
		return protocol.ErrAttachmentEncoding.With(name)
	case attachment.ErrZeroBytes:
		return protocol.ErrAttachmentZeroBytes.With(name)
	case attachment.ErrTooLong:
		return protocol.ErrAttachmentTooLong.With(name, attachment.MaxTextBytes>>20)
	case attachment.ErrTooMuchMarkup:
		return protocol.ErrAttachmentUnpacked.With(name, attachment.MaxMarkupBytes>>20)
	case attachment.ErrTooComplex:
		return protocol.ErrAttachmentTooComplex.With(name, attachment.MaxPDFMemoryBytes>>20, attachment.MaxPDFTime.Minutes())
	case attachment.ErrUnknown:
		return protocol.ErrAttachmentKind.With(name)
	}
	return problem.From(refused)
}
