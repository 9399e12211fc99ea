/** For this long no other button may take the place of one that was pressed, where a second click would hit it unread. */
export const DOUBLE_CLICK_MS = 500;
