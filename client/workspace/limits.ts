// The limits that users and the model can meet. docs/limits.md lists them.

export const kibibyte = 1024;
export const mebibyte = 1024 * kibibyte;

/** What one call returns, apart from read_file. */
export const maxResultBytes = 16 * kibibyte;
export const maxReadBytes = 32 * kibibyte;
export const maxReadLines = 2000;
export const maxListedPaths = 200;
export const maxMatches = 100;
export const maxMatchColumns = 300;
export const maxSearchMillis = 20_000;
export const maxProjectFiles = 200_000;
export const maxAttachedPaths = 1000;
/** What is sent of one file, ahead of a message. */
export const maxContextFileBytes = 256 * kibibyte;
export const maxInstructionBytes = 32 * kibibyte;
/** The `@path` imports of one folder's instructions. */
export const maxImports = 100;
export const maxImportDepth = 5;
/** What another device is shown of a shared workspace at once. */
export const maxBrowsedEntries = 1000;
export const maxBrowsedBytes = 256 * kibibyte;

/** A larger file is read in parts, and is not edited. */
export const maxEditBytes = 8 * mebibyte;
/** A file that is larger, or that takes longer to parse, is not checked for syntax errors. */
export const maxParsedBytes = 512 * kibibyte;
export const maxParseMillis = 1000;
/** The diff or the command of one approval, which is never cut. */
export const maxApprovalBytes = 1 * mebibyte;
/** The diffs of one result. */
export const maxDiffBytes = 256 * kibibyte;
export const maxListedChanges = 200;

export const defaultTimeoutSeconds = 60;
export const maxTimeoutSeconds = 600;
export const maxCommandBytes = 100 * kibibyte;
export const maxBackgroundCommands = 8;
/** How many ended commands keep their output for read_output. */
export const maxEndedCommands = 8;
export const maxKeptOutputBytes = 128 * mebibyte;
/** What one call streams to its card. */
export const maxStreamedBytes = 256 * kibibyte;

/** The secrets and other paths that the sandbox hides from one command or keeps it from changing. */
export const maxGuardedPaths = 1000;
export const maxListedBlocks = 5;

/** The files in .claude/. */
export const maxDefinitions = 500;
export const maxDefinitionBytes = 256 * kibibyte;
export const maxAllDefinitionBytes = 4 * mebibyte;
export const maxFrontMatterBytes = 32 * kibibyte;
export const maxDescriptionLength = 200;
export const maxListedProblems = 200;
/** The scripts that one file names. */
export const maxScripts = 100;
export const maxScriptBytes = 32 * mebibyte;
/** Each is looked at before every call. */
export const maxWatchedPaths = 10_000;
/** Of each of a hook's two streams. */
export const maxHookOutputBytes = 1 * mebibyte;

/** The skills' names and descriptions, which every request pays for. */
export const maxSkillListBytes = 3 * kibibyte;

/** Of one list of servers. */
export const maxMcpServers = 50;
/** Of one server. */
export const maxMcpTools = 1000;
/** What a server may send in answer to one request. */
export const maxMcpReplyBytes = 16 * mebibyte;

/** A web page, once unpacked. */
export const maxPageBytes = 5 * mebibyte;
export const maxPageSeconds = 30;
export const maxConversionSeconds = 5;
export const maxRedirects = 10;
