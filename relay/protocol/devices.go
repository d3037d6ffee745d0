package protocol

import (
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

const (
	// Hello is the first request of every connection.
	Hello Method[HelloParams, Welcome] = "hello"
	// Ping keeps the link open and proves it alive.
	Ping Method[PingParams, None] = "ping"

	Invite       Method[InviteParams, Invitation] = "invite"
	ListDevices  Method[None, []Device]           = "devices.list"
	RenameDevice Method[Rename, None]             = "devices.rename"
	// RevokeDevice, like RenameDevice, is for admins and for the device itself. It also
	// revokes the devices that this one invited, and returns all of them.
	RevokeDevice Method[Ref, []Device] = "devices.revoke"
	// ListFormerDevices is for admins. It returns the revoked devices that still own conversations.
	ListFormerDevices Method[None, []Device] = "devices.former"
	// TransferDevice is for admins. It lets a machine's new key take the place of its old one, which is revoked.
	TransferDevice Method[Transfer, Transferred] = "devices.transfer"
	// ListUnseenPairings returns the devices whose pairing this device has not acknowledged with [MarkPairingSeen].
	ListUnseenPairings Method[None, []Device] = "pairings.unseen"
	MarkPairingSeen    Method[Ref, None]      = "pairings.seen"

	// SetNotifications turns this device's notifications on or off.
	SetNotifications Method[NotificationParams, Notifications] = "notifications.set"
	// ReadPage returns the file of the phone page that the ID names. A cached page
	// whose origin is gone updates itself this way.
	ReadPage Method[Ref, PageFile] = "page.read"

	// GetStatus is for admins.
	GetStatus  Method[None, HostStatus] = "status"
	ListModels Method[None, ModelList]  = "models.list"
	// UnloadModel is for admins. The ID is the model's name.
	UnloadModel Method[Ref, None] = "models.unload"
)

const (
	// Paired announces a new device to the others.
	Paired Push[Pairing] = "paired"
	// RoutesChanged replaces the routes of the welcome.
	RoutesChanged Push[RouteList] = "routes"
	// Revoked is the last thing that a revoked device hears.
	Revoked Push[None] = "revoked"
	// Receiving tells a client that its long request is still arriving.
	Receiving Push[None] = "receiving"
)

// A Ref names a device, a conversation or a call.
type Ref struct {
	ID string `json:"id"`
}

type Rename struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type HelloParams struct {
	// Invitation is the secret of a connection string, in base64url. A paired device needs none.
	Invitation string `json:"invitation,omitempty"`
	// Name is used when the device pairs.
	Name string `json:"name"`
}

type Welcome struct {
	Device Device `json:"device"`
	// Host is the name of the host's machine.
	Host    string `json:"host"`
	Version string `json:"version"`
	RouteList
	// Rendezvous is the URL of this device's topic, at which the host publishes its routes.
	Rendezvous string `json:"rendezvous,omitempty"`
	// Notifications is the URL of this device's ntfy topic, while its notifications are on.
	Notifications string `json:"notifications,omitempty"`
	// Indexed names this device's workspaces that have something attached as @codebase.
	Indexed []string `json:"indexed,omitempty"`
}

type NotificationParams struct {
	On bool `json:"on"`
}

type Notifications struct {
	// URL is the ntfy topic to subscribe to, and empty when notifications are off.
	URL string `json:"url"`
}

type PageFile struct {
	// Data is in base64.
	Data []byte `json:"data" ts:"string"`
}

type RouteList struct {
	Routes []Route `json:"routes"`
	// RoutesAt dates the routes, in the host's Unix milliseconds. A rendezvous record must be newer.
	RoutesAt int64 `json:"routesAt"`
}

// A Route is one way to the host.
type Route struct {
	// URL is an http or https address, to which clients add /ws.
	URL  string    `json:"url"`
	Kind RouteKind `json:"kind"`
}

// RouteKind orders the routes that a client dials.
type RouteKind string

const (
	RouteDirect RouteKind = "direct"
	RouteTunnel RouteKind = "tunnel"
	// RouteRevealing is a tunnel whose name spells out the host's IP address.
	RouteRevealing RouteKind = "revealing"
)

type PingParams struct {
	// NextMillis is when the host can expect to hear from the client again.
	NextMillis int64 `json:"nextMillis"`
}

type Device struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Admin bool   `json:"admin"`
	// Restricted marks a gateway, which sees only its own conversations and those handed to it.
	Restricted bool `json:"restricted"`
	// Guest marks someone else's device, which sees only its own conversations and invites nobody.
	Guest bool `json:"guest"`
	// Inviter is the ID of the inviting device, and empty if the host made the invitation.
	Inviter string `json:"inviter"`
	// InvitedBy is the inviter's name. A device chooses its own name, so the name proves nothing.
	InvitedBy string `json:"invitedBy"`
	PairedAt  int64  `json:"pairedAt"`
	LastSeen  int64  `json:"lastSeen"`
	Online    bool   `json:"online"`
	// Worker marks a device that is running "myai-agent serve".
	Worker bool `json:"worker,omitempty"`
}

type InviteParams struct {
	// Console asks for the console's invitation: admin, on loopback, for 60 seconds. Only admins may.
	Console bool `json:"console,omitempty"`
	// Guest asks for a guest's invitation.
	Guest bool `json:"guest,omitempty"`
}

// A Transfer names two devices by ID.
type Transfer struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type Transferred struct {
	Conversations int `json:"conversations"`
}

type Invitation struct {
	// ID comes back in the announcement of the pairing. It is no secret.
	ID        string `json:"id"`
	Link      string `json:"link"`
	ExpiresAt int64  `json:"expiresAt"`
	// PageServedBy names the party that serves the phone page, and so has a phone's rights.
	PageServedBy string `json:"pageServedBy"`
	Guest        bool   `json:"guest,omitempty"`
}

type Pairing struct {
	Device     Device `json:"device"`
	Invitation string `json:"invitation"`
}

type HostStatus struct {
	Version   string         `json:"version"`
	StartedAt int64          `json:"startedAt"`
	Listen    string         `json:"listen"`
	Routes    []Route        `json:"routes"`
	Tunnels   []TunnelStatus `json:"tunnels"`
	// ModelServer is the address of Ollama or of the OpenAI-style server.
	ModelServer string `json:"modelServer"`
	Model       string `json:"model"`
	// ModelError says in English why no model can be used, and ModelCause says it as a code.
	ModelError    string         `json:"modelError,omitempty"`
	ModelCause    *problem.Cause `json:"modelCause,omitempty"`
	DevicesOnline int            `json:"devicesOnline"`
	TurnsRunning  int            `json:"turnsRunning"`
	Workers       []Worker       `json:"workers,omitempty"`
}

type TunnelStatus struct {
	Name string `json:"name"`
	// State is starting, up, down or stopped.
	State          string `json:"state"`
	URL            string `json:"url,omitempty"`
	Detail         string `json:"detail,omitempty"`
	DetailInFrench string `json:"detailInFrench,omitempty"`
	LatencyMillis  int64  `json:"latencyMillis,omitempty"`
}

type ModelList struct {
	Models  []event.ModelInfo `json:"models"`
	Default string            `json:"default"`
}
