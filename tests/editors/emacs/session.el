;;; session.el --- Drive the real Emacs as a user would  -*- lexical-binding: t; -*-

;;; Commentary:

;; Each of the three set-ups goes through diagnostic, hover, quick fix and
;; cleared, in C and in Fortran.  The server is the mpils on PATH.

;;; Code:

(require 'cl-lib)
(require 'ert)
(require 'package)

(defconst session-folder (make-temp-file "mpils-emacs" t))
(add-hook 'kill-emacs-hook (lambda () (delete-directory session-folder t)))

;; lsp-mode may come from the user's packages, or from Debian's.
(setq package-directory-list (list package-user-dir "/usr/share/emacs/site-lisp/elpa-src")
      user-emacs-directory (expand-file-name "home/" session-folder)
      package-user-dir (expand-file-name "elpa" user-emacs-directory)
      package-archives nil
      native-comp-jit-compilation nil
      make-backup-files nil)
(package-initialize)
;; Installing locks the file, so sessions that run at once each need a copy.
(copy-file "editors/emacs/mpils.el" (file-name-as-directory session-folder))
(package-install-file (expand-file-name "mpils.el" session-folder))
(require 'mpils)

(defconst session-examples
  (mapcar #'expand-file-name '("examples/missing_receive.c" "examples/missing_receive.f90")))

(defun session-wait (what condition)
  "Let processes and timers run until CONDITION, described as WHAT, is non-nil."
  (let ((deadline (+ (float-time) 90)))
    (cl-loop thereis (funcall condition)
             when (> (float-time) deadline) do (error "Gave up waiting for %s" what)
             do (accept-process-output nil 0.05))))

(defun session-open (example &optional folder)
  "Visit a copy of EXAMPLE, with awkward characters in its text and its FOLDER."
  (let ((copy (expand-file-name (file-name-nondirectory example)
                                (make-temp-file (expand-file-name (or folder "é +") session-folder) t))))
    (with-temp-file copy
      (setq buffer-file-coding-system 'utf-8-dos)
      (insert-file-contents example)
      (when (string-suffix-p ".c" example)
        (search-forward "MPI_Send")
        (replace-match "/* 🚀 é */ MPI_Send" t)))
    (find-file copy)
    ;; It would run make.
    (remove-hook 'flymake-diagnostic-functions #'flymake-cc t)))

(defun session-findings (text)
  "Return Flymake's diagnostics that contain TEXT."
  (seq-filter (lambda (each) (string-search text (flymake-diagnostic-text each))) (flymake-diagnostics)))

(defun session-idle ()
  "Do what Emacs does when the user pauses, which a batch run never does."
  (mapc #'timer-event-handler (copy-sequence timer-idle-list))
  (flymake-start)
  ;; lsp-mode tells Flymake only as a message arrives, and only in the buffer that is current then.
  (run-hooks 'lsp-diagnostics-updated-hook))

(defun session-eldoc ()
  "Return what all ElDoc functions say at point."
  (let ((pending 0) (texts nil))
    (dolist (function (remq t eldoc-documentation-functions))
      (cl-incf pending)
      (unless (eq t (funcall function (lambda (text &rest _) (push (or text "") texts) (cl-decf pending))))
        (cl-decf pending)))
    (session-wait "the hover" (lambda () (or (<= pending 0) (string-search "destination" (string-join texts)))))
    (string-join texts "\n")))

(defun session-mend (hover fix)
  "See the finding, read it with HOVER, run the command FIX, and see it go."
  (let ((finding (car (session-wait "the finding" (lambda () (session-idle) (session-findings "nobody receives"))))))
    (goto-char (flymake-diagnostic-beg finding))
    (should (looking-at-p "\\(call \\)?MPI_Send(")))
  (search-forward "MPI_S")
  (should (string-search "destination rank" (funcall hover)))
  (setq mpils-status nil)
  (cl-letf ((last-nonmenu-event ?\r)
            ((symbol-function 'completing-read)
             (lambda (_prompt choices &rest _) (car (all-completions "Insert MPI_Recv" choices)))))
    (call-interactively fix))
  (should (string-search "MPI_Recv(" (buffer-string)))
  (should-not (string-search "\r" (buffer-string)))
  (session-wait "the fix to clear it"
                (lambda () (session-idle) (and mpils-status (not (session-findings "nobody receives")))))
  (should (equal mpils-status "complete")))

(defun session-switch-hints (ask)
  "See that ASK, given a request's parameters, gets inlay hints once they are on."
  (let ((params (list :textDocument (list :uri (mpils--uri buffer-file-name))
                      :range (list :start (mpils--position (point-min)) :end (mpils--position (point-max))))))
    (should (seq-empty-p (funcall ask params)))
    (setopt mpils-inlay-hints t)
    (should-not (seq-empty-p (funcall ask params)))
    (setopt mpils-inlay-hints nil)))

(defun session-start-eglot ()
  "Start Eglot in this buffer."
  (call-interactively #'eglot)
  (session-wait "Eglot" #'eglot-managed-p))

(ert-deftest eglot-alone ()
  (mpils-setup 'eglot)
  (dolist (example session-examples)
    (session-open example)
    (session-start-eglot)
    (session-mend #'session-eldoc #'eglot-code-actions)
    (session-switch-hints (apply-partially #'jsonrpc-request (eglot-current-server) :textDocument/inlayHint))
    (eglot-shutdown (eglot-current-server))))

(ert-deftest beside-clangd ()
  (mpils-setup 'beside-eglot)
  ;; In Fortran clangd only stands in for fortls, and has nothing to say.
  (setq eglot-server-programs '(((c-mode f90-mode) "clangd" "--background-index=false")))
  (dolist (example session-examples)
    ;; Eglot loses clangd's diagnostics in a path that isn't ASCII.
    (session-open example "a b")
    (session-start-eglot)
    (should mpils-mode)
    (session-mend #'session-eldoc #'mpils-code-actions)
    (mpils-find-partners)
    (should (string-search "MPI_Recv(" (with-current-buffer "*xref*" (buffer-string))))
    (find-file (buffer-file-name (car (mpils--buffers))))
    (when (derived-mode-p 'c-mode)
      (goto-char (point-max))
      (insert "int broken = nowhere;\n")
      (session-wait "clangd's finding" (lambda () (session-idle) (session-findings "undeclared identifier 'nowhere'")))
      (session-wait "a partial status" (lambda () (equal mpils-status "partial"))))
    (eglot-shutdown (eglot-current-server))
    (should-not mpils-mode)
    (should-not mpils--connection)))

(ert-deftest beside-nothing-survives-a-dead-server-and-raw-bytes ()
  (session-open (car session-examples) "é 100% ")
  (mpils-mode)
  (session-wait "the finding" (lambda () (session-idle) (session-findings "with tag 7")))
  (delete-process "mpils")
  (session-wait "the status" (lambda () (equal mpils-status "stopped")))
  (search-forward ", 7,")
  (replace-match (concat ", 8, /* " (string #x3fffe9) " */"))
  (session-wait "the new finding" (lambda () (session-idle) (session-findings "with tag 8")))
  (should-not (session-findings "with tag 7"))
  (mpils-mode -1)
  (should-not (session-findings "mpils")))

(ert-deftest beside-nothing-says-how-to-get-the-server ()
  (session-open (car session-examples))
  (let ((mpils-executable "no-such-mpils"))
    (should (string-search "./dev install" (cadr (should-error (mpils-mode))))))
  (should-not mpils-mode)
  (mpils-explain "deadlock")
  (should (string-search "deadlock (matching)" (with-current-buffer "*mpils*" (buffer-string)))))

(defun session-lsp-hover ()
  "Return what lsp-mode's servers say at point."
  (format "%S" (lsp-request "textDocument/hover" (lsp--text-document-position-params))))

(ert-deftest lsp-mode-add-on ()
  (unless (require 'lsp-mode nil t)
    (message "Skipped: lsp-mode is not installed. Debian's package is elpa-lsp-mode.")
    (kill-emacs 77))
  (mpils-setup 'lsp-mode)
  (setopt lsp-client-packages '(lsp-clangd) lsp-diagnostics-provider :flymake
          lsp-enable-snippet nil lsp-completion-provider :none lsp-response-timeout 90
          lsp-headerline-breadcrumb-enable nil lsp-modeline-code-actions-enable nil)
  (dolist (example session-examples)
    (session-open example)
    (lsp-workspace-folders-add default-directory)
    (lsp)
    (let ((expected (if (derived-mode-p 'c-mode) '(clangd mpils) '(mpils))))
      (session-wait "the servers"
                    (lambda () (seq-set-equal-p expected (mapcar #'lsp--workspace-server-id (lsp-workspaces))))))
    (session-mend #'session-lsp-hover #'lsp-execute-code-action)
    (when (derived-mode-p 'f90-mode)
      (session-switch-hints (apply-partially #'lsp-request "textDocument/inlayHint")))
    (mapc #'lsp-workspace-shutdown (lsp-workspaces))))

;;; session.el ends here
