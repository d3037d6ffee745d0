package protocol

// ReadDocument returns the text of a PDF or a DOCX that this device has uploaded, and deletes the upload.
const ReadDocument Method[DocumentParams, DocumentText] = "document.read"

type DocumentParams struct {
	// Name is for errors, and for its extension.
	Name string `json:"name"`
	// Upload is the SHA-256 of the file, in hex.
	Upload string `json:"upload"`
}

type DocumentText struct {
	Text string `json:"text"`
}
