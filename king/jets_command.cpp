// `king jets`.
